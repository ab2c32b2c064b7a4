"""`forget` erases all of one user's mail and nobody else's, and says so only when that is true."""

import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from spamd.failures import StoreUnavailable
from spamd.lesson import Source
from spamd.service.admin.forgetting import forget
from spamd.service.envelope import Envelope
from spamd.service.scan.reading import make_lesson
from spamd.store import schema
from spamd.store.backends import sqlite
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, attached, pitch
from tests.rigs.site import Site


@pytest.fixture
def site(tmp_path, database_url):
    site = Site(tmp_path, database=database_url)
    yield site
    site.store.close()


def erase(site):
    return forget(site.settings, site.store, USER, site.clock.now())


def count(site, table):
    return site.store.database.rows(sa.select(sa.func.count()).select_from(table))[0][0]


def received(comment):
    return f"Received: from a.example.org ([192.0.2.1])\r\n\tby mx.example.com\r\n\t{comment}; 1 Jan 2026"


@pytest.mark.parametrize(
    ("owner", "to", "header", "is_erased"),
    [
        (USER, "list@example.org", "", True),
        (USER.partition("@")[0], "list@example.org", "", True),
        (USER.replace("@", "@host."), USER, "", True),
        (USER.replace(".com", ".net"), "list@example.org", "", False),
        (COLLEAGUE, USER, "", False),
        ("", USER, "", True),
        ("", COLLEAGUE, f"Cc: {USER}", False),
        ("", "list@example.org", received(f"for <{USER}>"), True),
        ("", f"{USER}, {COLLEAGUE}", received(f"for <{COLLEAGUE}>"), False),
        ("", COLLEAGUE, received(f"(envelope-from <{USER}>)"), False),
    ],
)
def test_an_imported_lesson_goes_if_it_came_from_the_users_mailbox(tmp_path, owner, to, header, is_erased):
    site = Site(tmp_path)
    raw = (header and header + "\r\n").encode() + letters.ham(1, to=to)
    site.store.lessons.append([make_lesson(site.service.read(raw), "ham", Source.IMPORT, 1, owner=owner)])
    assert erase(site).lessons == is_erased


def test_what_a_daemon_has_yet_to_write_does_not_outlive_the_erasure(site):
    site.deliver(letters.ham(1))
    site.deliver(letters.ham(2), USER, COLLEAGUE)
    site.service.sent(letters.ham(3), Envelope(USER, ("team@example.org",), trusted=True))
    late = make_lesson(site.service.read(pitch()), "spam", Source.REPORT, site.clock.now(), USER)
    erase(site)
    site.store.lessons.append([late])
    site.store.people.settle(USER, site.clock.now())
    site.catch_up()
    assert site.store.database.rows(sa.select(schema.mail.c.users)) == [(COLLEAGUE,)]
    assert [count(site, x) for x in (schema.excerpts, schema.sketches)] == [1, 1]
    assert not any(
        count(site, x) for x in (schema.lessons, schema.correspondents, schema.activity, schema.users)
    )


def test_mail_that_comes_later_is_remembered_again(site):
    erase(site)
    site.clock.sleep(1)
    site.report(attached(site.deliver(pitch())))
    assert (len(site.store.mail.index(USER)), site.lessons()) == (1, {"spam": 1})


def test_no_checkpoint_outlives_the_lessons_even_if_nothing_runs_afterwards(site):
    site.report(attached(pitch(1)))
    site.trainer.save(0)
    site.report(attached(letters.spam(2)))
    assert count(site, schema.checkpoints) == 1
    erase(site)
    site.trainer.save(1)  # by a daemon that has yet to notice
    assert [count(site, x) for x in (schema.checkpoints, schema.checkpoint_parts)] == [0, 0]


def test_beside_a_reader_it_fails_until_the_text_is_off_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0.1)
    site = Site(tmp_path)
    site.report(attached(site.deliver(pitch())))
    with closing(sqlite3.connect(tmp_path / "spamd.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM lessons")
        with pytest.raises(StoreUnavailable, match="may still be on disk"):
            erase(site)
        reader.rollback()
        erase(site)
        assert b"international lottery" not in b"".join(x.read_bytes() for x in tmp_path.iterdir())
