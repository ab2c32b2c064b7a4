"""Migrations, and the promise that a released database opens in every later release."""

import sqlite3
import stat
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from spamd.failures import BadSettings
from spamd.store import schema
from spamd.store.migrate import MIGRATIONS, REVISION, revision_of
from spamd.store.store import database_at, open_store
from tests.rigs import letters
from tests.rigs.site import NO_HINTS, Site
from tests.store.samples import place, unpack


def test_the_migrations_build_the_schema(store):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == REVISION
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_migration_that_fails_leaves_nothing(database_url, monkeypatch):
    monkeypatch.setattr(op, "execute", lambda statement: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        open_store(database_url)
    with database_at(database_url).read() as connection:
        assert sa.inspect(connection).get_table_names() == []


def test_nodes_that_start_together_migrate_once(database_url):
    with ProcessPoolExecutor(3, get_context("spawn")) as nodes:
        assert list(nodes.map(_start, [database_url] * 3)) == [REVISION] * 3


def test_a_sqlite_that_is_too_old_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(BadSettings, match=r"needs 3\.26 or later"):
        open_store(f"sqlite:///{tmp_path}/spamd.db")
    assert not list(tmp_path.iterdir())


def _start(url):
    return revision_of(open_store(url).database)


def test_only_the_owner_can_read_the_database(tmp_path):
    site = Site(tmp_path)
    site.learn("spam", letters.pitch())
    assert {x.name: stat.S_IMODE(x.stat().st_mode) for x in tmp_path.iterdir()} == dict.fromkeys(
        ["spamd.db", "spamd.db-wal", "spamd.db-shm"], 0o600
    )


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    path = tmp_path / "spamd.db"
    open_store(f"sqlite:///{path}").close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '0999'")
    before = path.read_bytes()
    with pytest.raises(BadSettings, match="newer spamd"):
        open_store(f"sqlite:///{path}")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "released", sorted(Path(__file__).parent.glob("formats/*.db.gz")), ids=lambda x: x.name
)
def test_a_database_of_each_released_format_opens_whole(tmp_path, released, database_url):
    """Each was written by `python -m tests.store.formats.write`, and is never written again."""
    place(unpack(released, tmp_path), database_url)
    site = Site(tmp_path, database=database_url, feedback={"secret_addresses": True}, **NO_HINTS)
    assert site.lessons() == {"ham": 30, "spam": 31}
    assert site.verdict(letters.spam(1)).score > site.verdict(letters.ham(1)).score
    assert site.verdict(letters.pitch(2)).is_spam
    remembered = [x.decode() for x in site.store.mail.index(letters.USER)["id"]]
    pitch = site.service.read(letters.pitch(1))
    for text in (f"<{pitch.message_id}>", f"{pitch.sender_name} {pitch.subject.upper()}"):
        assert [
            x.id for x in site.store.history.search(site.service.review.search_for(text), 9)
        ] == remembered[:1]
    assert site.service.overview(1).total.messages == 2
    secret = f"ham+{'a' * 26}@example.com"
    assert remembered[1] in site.report(letters.inline(letters.ham(5)), to=secret, trusted=False).text


@pytest.mark.parametrize("has_reported", [True, False])
def test_silence_about_mail_from_before_the_trial_was_recorded_teaches_nothing(
    tmp_path, database_url, has_reported
):
    sample = unpack(Path(__file__).parent / "formats/0001.db.gz", tmp_path)
    if not has_reported:
        with closing(sqlite3.connect(sample)) as connection, connection:
            connection.execute("DELETE FROM users")
    place(sample, database_url)
    upgraded_at, store = time.time(), open_store(database_url)
    store.people.note({letters.USER: (later := upgraded_at + 7200)}, {})
    [(user, since, _)] = store.people.unsettled(later)
    store.close()
    assert user == letters.USER and since >= upgraded_at
