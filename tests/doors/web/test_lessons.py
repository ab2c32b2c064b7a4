"""The queue of least certain mail, and who taught what."""

import re
import sqlite3
from contextlib import closing

import pytest

from spamd.lesson import DAY, Source
from spamd.service.admin import doubts
from spamd.service.envelope import Envelope
from spamd.service.scan.policy import GTUBE
from spamd.store.backends import sqlite
from tests.doors.web.visitor import Served, deliver
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.site import Site


@pytest.fixture
def site(tmp_path, database_url):
    return Site(tmp_path, database=database_url)


def listed(answer):
    return re.findall(r'<li id="l(\d+)"', answer.text)


def test_copies_are_one_row_of_the_queue_and_leave_it_together(site, admin):
    short = [letters.letter("Hello", "Call me", number=number) for number in range(2)]
    ids = deliver(site, *map(letters.pitch, range(9)), *short, letters.ham(1), letters.ham(2))
    site.service.remember(site.service.scan(letters.ham(3), Envelope("", (USER,))), "deferred")
    site.catch_up()
    home = admin.get("/")
    assert len(home.ids) == 4 and "9 copies" in home.text and "2 copies" in home.text
    for key in (ids[4], ids[9]):
        admin.press(f"/mail/{key}", label="spam")
    site.report(letters.attached(letters.ham(1)))
    home = admin.get(f"/?taught={ids[4]}")
    assert (
        home.ids == ids[-1:] and "Learned as spam" in home.text and 'name="shown" value="spam"' in home.text
    )
    admin.press(f"/mail/{ids[4]}", undo="1")
    assert "9 copies" in admin.get("/").text


def test_the_test_string_is_named_as_the_cause_and_is_no_doubt(site, admin):
    test, other = deliver(site, letters.letter("Test", GTUBE), letters.ham(1))
    assert admin.get("/").ids == [other]
    assert "tagged as spam because it has the GTUBE string" in admin.get(f"/mail/{test}").text


def test_the_queue_looks_past_what_is_taught(site, admin, monkeypatch):
    monkeypatch.setattr(doubts, "DEPTHS", (3, 100))
    ids, seen = deliver(site, *map(letters.ham, range(25))), []
    for expected in (20, 5):
        rows = admin.get("/").ids
        assert len(rows) == expected
        for key in rows:
            site.service.review.teach(key, "ham")
        seen += rows
    assert sorted(seen) == ids and "Nothing is waiting" in admin.get("/").text


def test_a_users_contrary_report_is_named_and_can_be_removed(site, admin):
    first, _, _ = deliver(site, *map(letters.pitch, range(3)))
    site.report(letters.attached(letters.pitch(1), letters.pitch(2)))
    path, warning = f"/mail/{first}", f"{USER}</bdi> reported it as spam, so their copies are still tagged"
    assert warning not in admin.get(path).text
    admin.press(path, label="ham")
    site.catch_up()
    assert site.verdict(letters.pitch(5)).is_spam
    assert all(warning in admin.get(x).text for x in (path, f"/?taught={first}", f"/mail?taught={first}"))
    admin.press("/lessons", numbers=re.search('value="([^"]*)">Remove their', admin.get(path).text)[1])
    site.catch_up()
    assert not site.verdict(letters.pitch(5)).is_spam and warning not in admin.get(path).text


def test_a_report_that_no_longer_decides_is_no_objection(site, admin):
    deliver(site, letters.pitch(1))
    site.report(letters.attached(letters.pitch(1)))
    site.clock.sleep((site.settings.feedback.override_days + 1) * DAY)
    site.learn("ham", letters.pitch(2))
    assert site.service.review.objections(site.service.read(letters.pitch(2))) == []


def test_lessons_are_listed_by_person_and_source_and_undone(site, admin):
    site.learn("ham", letters.ham(1), source=Source.IMPORT)
    site.learn("ham", letters.ham(2))
    site.report(letters.attached(*map(letters.spam, range(3))))
    site.report(letters.attached(letters.spam(9), sender=COLLEAGUE), sender=COLLEAGUE)
    everyone = admin.get("/lessons")
    assert listed(everyone) == list("654321") and "3 spam" in everyone.text
    assert listed(admin.get("/lessons?by=")) == ["2", "1"]
    assert listed(admin.get("/lessons?by=&source=import")) == ["1"]
    assert listed(admin.get(f"/lessons?by={USER}")) == ["5", "4", "3"]
    site.report(letters.attached(letters.spam(4)))  # after the page was shown
    admin.press("/lessons", by=USER, source="", numbers="5")
    for _ in range(2):  # a double click
        admin.press("/lessons", numbers="1")
    assert listed(admin.get("/lessons")) == ["7", "6", "2"]
    assert admin.press("/lessons", by=USER).status == admin.press("/lessons", numbers="9" * 30).status == 400
    assert admin.get("/lessons?by=%00%ff&source=x&page=x").status == 200


def test_a_locked_database_says_what_was_not_done(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0.05)
    (key,) = deliver(site := Site(tmp_path), letters.pitch())
    site.learn("ham", letters.pitch())
    with Served(site) as served, closing(sqlite3.connect(tmp_path / "spamd.db")) as other:
        admin, link = served.visitor().log_in(served.new_key()), served.new_key()
        other.execute("BEGIN IMMEDIATE")
        for answer, text in (
            (admin.press(f"/mail/{key}", label="spam"), "The lesson was not saved"),
            (admin.press(f"/mail/{key}", undo="1"), "Nothing was undone"),
            (admin.press("/lessons", numbers="1"), "Nothing was undone"),
            (admin.press("/logout"), "You are still logged in"),
            (served.visitor().post("/login", {"key": link}), "You are not logged in yet"),
        ):
            assert answer.status == 503 and text in answer.text
        other.rollback()
        assert admin.get("/").status == 200 and site.lessons() == {"ham": 1}
        served.visitor().log_in(link)
