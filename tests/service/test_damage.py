"""A damaged row is skipped and named, and the rest works as if it had never been there."""

import random

import pytest

from spamd.features.extract import Extractor
from spamd.lesson import DAY, Source
from spamd.service.envelope import Envelope
from spamd.setup.checks.database_checks import check_database
from spamd.store import records, schema
from spamd.store.log.lessons import Selection
from tests.rigs import letters
from tests.rigs.letters import USER, attached, pitch
from tests.rigs.site import Site

NOT_UTF8 = "CAST(x'ff00fe' AS TEXT)"
IN_ANY_EXCERPT = [
    "excerpt = x'c1c1'",
    "excerpt = x''",
    "excerpt = substr(excerpt, 1, 40)",
    "excerpt = 'gA=='",
]


@pytest.fixture(autouse=True)
def nothing_named_yet():
    records.name_damage.cache_clear()


def run(site, sql):
    with site.store.database.write() as connection:
        connection.exec_driver_sql(sql)


def doctor(site):
    return "\n".join(map(str, check_database(site.settings)))


def scores(site):
    return [site.verdict(raw).score for raw in (pitch(2), letters.ham(1), letters.spam(1))]


def taught(folder, **settings):
    site = Site(folder, **settings)
    site.learn("ham", *map(letters.ham, range(10, 15)))
    site.learn("spam", pitch(), *map(letters.spam, range(10, 15)))
    return site


@pytest.mark.parametrize(
    "change",
    [
        *IN_ANY_EXCERPT,
        "source = 'admim'",
        "time = 'noon'",
        "time = 1e300",
        "fingerprint = 7",
        "teacher = x'00'",
        "replaces = position",
        f"source = {NOT_UTF8}",
    ],
)
def test_a_damaged_lesson_is_skipped_and_named(tmp_path, caplog, change):
    site = taught(tmp_path)
    run(site, f"UPDATE lessons SET {change} WHERE position = 3")
    restarted = Site(tmp_path)
    assert caplog.text.count("lesson 3 is damaged") == 1
    assert "spamd unlearn 3" in doctor(site) and "sound" not in doctor(site)
    skipping = scores(restarted)
    assert restarted.service.standing().knowledge.lessons["spam"] == 6
    restarted.report(attached(letters.ham(12)))
    assert restarted.store.lessons.take_back(Selection([3, 12])) == 2
    restarted.catch_up()
    assert scores(restarted) == skipping and "is sound" in doctor(site)


def test_whole_batches_of_damaged_lessons_hide_none_after_them(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr("spamd.service.learning.trainer.BATCH", 2)
    site = taught(tmp_path, database=database_url)
    with site.store.database.write() as connection:
        damaged = schema.lessons.c.position.in_([2, 3, 4, 5, 7, 11])
        connection.execute(schema.lessons.update().where(damaged).values(excerpt=b"\xc1"))
    skipping = scores(Site(tmp_path, database=database_url))
    assert "spamd unlearn 2 3 4 5 7 11" in doctor(site)
    site.store.lessons.take_back(Selection([2, 3, 4, 5, 7, 11]))
    site.catch_up()
    assert scores(site) == skipping


def test_no_changed_byte_in_an_excerpt_stops_a_rebuild(tmp_path):
    site, chance = Site(tmp_path), random.Random(0)
    site.learn("spam", pitch())
    sound, changed = site.store.feed.at(1), []
    for number in range(200):
        excerpt = bytearray(sound.excerpt)
        excerpt[chance.randrange(len(excerpt))] = chance.randrange(256)
        changed.append(sound._replace(identity=str(number), excerpt=bytes(excerpt)))
    site.store.lessons.append(changed)
    site.catch_up()
    assert site.trainer.at.position == 201


def test_a_lesson_that_yields_no_features_is_skipped_and_named(tmp_path, caplog, monkeypatch):
    site, extract = taught(tmp_path), Extractor.extract
    faulty = site.service.read(letters.ham(12))
    monkeypatch.setattr(Extractor, "extract", lambda self, x: 1 / 0 if x == faulty else extract(self, x))
    skipping = scores(Site(tmp_path))
    assert "lesson 3 is damaged" in caplog.text
    site.store.lessons.take_back(Selection([3]))
    site.catch_up()
    assert scores(site) == skipping


def test_doctor_names_a_label_that_is_not_learned(tmp_path):
    site = taught(tmp_path)
    run(site, "UPDATE lessons SET label = 'hbm' WHERE position = 3")
    assert "hbm" in doctor(site)


@pytest.mark.parametrize(
    "change",
    [
        *(f"excerpts SET {x} WHERE id = '{{}}'" for x in IN_ANY_EXCERPT),
        "mail SET score = 'high' WHERE id = '{}'",
        "mail SET users = x'00' WHERE id = '{}'",
        "sketches SET entries = substr(entries, 2) WHERE block = '{}'",
        "sketches SET entries = CAST(x'ff' || substr(entries, 2) AS BLOB) WHERE block = '{}'",
        "sketches SET entries = 7 WHERE block = '{}'",
    ],
)
def test_damaged_remembered_mail_stops_no_report_search_or_silence(tmp_path, caplog, change):
    site = Site(tmp_path).train(30)
    for raw in (letters.ham(1), pitch(), letters.ham(2)):
        site.deliver(raw)
        site.clock.sleep(DAY)
    site.catch_up()
    damaged, reported, quiet = sorted(x.decode() for x in site.store.mail.index(USER)["id"])
    run(site, f"UPDATE {change.format(damaged)}")
    assert reported in site.report(letters.inline(pitch())).text
    review = site.service.review
    found, _ = review.find(review.search_for(""), True, 10)
    assert {reported, quiet} <= {x.mail.id for x in review.entries(found)}
    site.service.sent(letters.ham(3), Envelope(USER, ("team@example.org",), trusted=True))
    site.clock.sleep(site.settings.silence.wait_days * DAY + 3600)
    site.keep_house()
    assert [x.mail_id for x in site.store.lessons.newest(Selection(source=Source.SILENCE))] == [quiet]
    assert damaged in caplog.text and damaged in doctor(site)
