"""The model is a function of the lesson log, however it got there."""

from unittest.mock import Mock

import pytest

from spamd.failures import StoreUnavailable
from spamd.lesson import DAY
from spamd.service.admin.forgetting import forget
from spamd.service.envelope import Envelope
from spamd.service.learning.upkeep import Upkeep
from spamd.store.log.lessons import Selection
from spamd.store.transfer import back_up, open_backup, restore
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, attached, pitch
from tests.rigs.site import Site

PROBES = [pitch(5), letters.ham(5), letters.spam(5)]


def scores(site):
    return [site.verdict(raw, user).score for raw in PROBES for user in (USER, COLLEAGUE)]


@pytest.fixture
def site(tmp_path, database_url):
    site = Site(tmp_path, database=database_url).train(each=30)
    site.report(attached(site.deliver(pitch(1))))
    yield site
    site.store.close()


def test_a_checkpoint_and_the_rest_of_the_log_score_as_a_rebuild_does(site, tmp_path):
    site.trainer.save(0)
    site.report(attached(pitch(1)), "ham@example.com")
    site.learn("spam", *map(letters.spam, range(10, 40)))
    restarted = Site(tmp_path, database=site.settings.database)
    assert restarted.trainer.saved.position == 61
    unbroken = scores(site)
    site.store.lessons.start_epoch()
    site.catch_up()
    assert scores(restarted) == unbroken == scores(site)


def test_after_an_undo_the_scores_are_as_if_the_lessons_had_never_been_given(site, tmp_path):
    site.report(attached(*map(letters.ham, range(20)), sender=COLLEAGUE), sender=COLLEAGUE)
    site.learn("spam", *map(letters.spam, range(10, 40)))
    site.store.lessons.take_back(Selection(teacher=COLLEAGUE))
    site.catch_up()
    never = Site(tmp_path / "never").train(each=30)
    never.report(attached(pitch(1)))
    never.learn("spam", *map(letters.spam, range(10, 40)))
    assert scores(site) == scores(never)


def test_an_override_ends_before_the_rebuild(site):
    site.report(attached(letters.ham(1)))
    assert site.verdict(letters.ham(1)).is_spam
    site.store.lessons.take_back(Selection(teacher=USER))
    site.service.sync()
    assert site.verdict(letters.ham(1)).reason != "reported"


def test_a_backup_moves_a_site_to_sqlite_and_back_with_the_same_scores(site, tmp_path):
    site.trainer.save(0)
    before = scores(site)
    back_up(site.store.database, tmp_path / "there", lambda rows: None)
    other = Site(tmp_path / "other")
    with open_backup(tmp_path / "there") as saved:
        restore(other.store.database, saved, lambda rows: None)
    other.catch_up()
    assert (scores(other), other.trainer.saved.position) == (before, 61)
    back_up(other.store.database, tmp_path / "back", lambda rows: None)
    site.learn("ham", pitch(5))
    with open_backup(tmp_path / "back") as saved:
        restore(site.store.database, saved, lambda rows: None)
    site.catch_up()
    assert scores(site) == before
    assert len(site.store.mail.index(USER)) == 1


def test_forgetting_a_user_leaves_the_mail_of_others(site, tmp_path):
    site.deliver(letters.letter("Both", "For the two of you.", to="all@example.com"), USER, COLLEAGUE)
    site.learn("ham", letters.ham(1, to=COLLEAGUE))
    site.service.sent(letters.ham(2), Envelope(USER, ("team@example.org",), trusted=True))
    site.catch_up()
    erased = forget(site.settings, site.store, USER, site.clock.now())
    assert (erased.messages, erased.lessons, site.lessons()) == (2, 61, {"ham": 1})
    assert [len(site.store.mail.index(user)) for user in (USER, COLLEAGUE)] == [0, 1]
    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert USER.encode() not in on_disk
    assert b"international lottery" not in on_disk


def test_expiry_keeps_the_database_bounded(tmp_path):
    site, sizes = Site(tmp_path, retention={"lessons": 50, "mail_days": 2}), []
    for day in range(12):
        for number in range(100 * day, 100 * day + 100):
            site.deliver(letters.ham(number))
        site.learn("spam", *map(letters.spam, range(20 * day, 20 * day + 20)))
        site.clock.sleep(DAY)
        site.keep_house()
        sizes.append(site.store.database.size())
    assert site.store.lessons.count() <= 55
    assert sizes[-1] < 1.2 * sizes[5]


def test_upkeep_moves_to_another_node_when_its_holder_dies(site, tmp_path):
    other = Site(tmp_path, site.clock, database=site.settings.database, inbound={"listen": "127.0.0.1:25"})
    Upkeep(site.settings, site.store, site.clock).work(site.trainer)
    site.learn("spam", pitch(2))
    other.catch_up()
    heir = Upkeep(other.settings, other.store, other.clock)
    heir.work(other.trainer)
    assert other.trainer.saved != other.trainer.at
    site.clock.sleep(31)
    heir.work(other.trainer)
    assert other.trainer.saved == other.trainer.at


def test_a_rise_in_mistakes_is_noted_as_drift(site):
    upkeep, report = Upkeep(site.settings, site.store, site.clock), site.store.feed.at(61)
    upkeep.work(site.trainer)
    for was_right in [True] * 1000 + [True, False] * 200:
        upkeep.observe(report, was_right)
    site.clock.sleep(31)
    upkeep.work(site.trainer)
    assert site.store.history.drifts(0)


def test_a_checkpoint_whose_last_part_is_damaged_leaves_no_trace(site, tmp_path):
    site.trainer.save(0)
    with site.store.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM checkpoint_parts WHERE name = 'progress'")
    assert scores(Site(tmp_path, database=site.settings.database)) == scores(site)


def test_a_fault_in_the_middle_of_a_lesson_does_not_apply_it_twice(site, tmp_path, monkeypatch):
    site.trainer.save(0)
    restarted = Site(tmp_path, database=site.settings.database)
    site.learn("spam", pitch(2))
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(restarted.store.feed, "at", Mock(side_effect=StoreUnavailable("away")))
        restarted.catch_up()
    restarted.catch_up()
    assert scores(restarted) == scores(site)


def test_a_log_that_a_failover_set_back_is_followed(site, tmp_path):
    with site.store.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM lessons WHERE position > 50")
        connection.exec_driver_sql("UPDATE log_head SET position = 50")
    site.catch_up()
    assert scores(site) == scores(Site(tmp_path, database=site.settings.database))


def test_expiry_gets_its_turn_when_checkpoints_fail(site, monkeypatch):
    monkeypatch.setattr(site.store.checkpoints, "save", Mock(side_effect=StoreUnavailable("full")))
    upkeep = Upkeep(site.settings, site.store, site.clock)
    site.clock.sleep(20 * DAY)
    with pytest.raises(StoreUnavailable):
        upkeep.work(site.trainer)
    for _ in range(2):
        upkeep.work(site.trainer)
    assert len(site.store.mail.index(USER)) == 0


def test_all_spam_and_then_all_ham_gives_the_verdicts_of_a_mixed_order(tmp_path, database_url):
    site, mixed = Site(tmp_path, database=database_url), Site(tmp_path / "mixed")
    for label, make in (("spam", letters.spam), ("ham", letters.ham)):
        site.learn(label, *map(make, range(100, 160)))
    site.catch_up()
    for number in range(100, 160):
        mixed.learn("ham", letters.ham(number))
        mixed.learn("spam", letters.spam(number))
    mixed.catch_up()
    for label, make in (("spam", letters.spam), ("ham", letters.ham)):
        for raw in map(make, range(500, 520)):
            assert site.verdict(raw).label == mixed.verdict(raw).label == label
