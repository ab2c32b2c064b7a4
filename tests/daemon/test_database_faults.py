"""Whatever happens to the database, mail flows on the model in memory and reports are deferred."""

import os
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from spamd.failures import StoreUnavailable
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import attached, parse, pitch
from tests.rigs.outside import eventually
from tests.rigs.site import NO_HINTS, Site


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path, **NO_HINTS).train() as daemon:
        yield daemon


def assert_degraded(daemon, cause):
    assert parse(daemon.deliver(letters.spam(1)))["X-Spam-Flag"] == "YES"
    code, text = daemon.report(pitch())
    assert (code // 100, str(daemon.folder) in text) == (4, False)
    assert cause in daemon.log


def test_a_locked_database_defers_reports_and_catches_up_afterwards(daemon):
    with closing(sqlite3.connect(daemon.folder / "spamd.db", timeout=60)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        meanwhile = daemon.deliver(letters.spam(2))
        assert_degraded(daemon, "locked")
    assert parse(meanwhile)["X-Spam-Id"] in daemon.report(meanwhile)[1]


def test_a_full_disk_defers_reports_until_there_is_room(daemon):
    def allow(size):
        for pid in daemon.children():
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    allow(4000)  # enough for a message and the log, but not for one page of the database
    assert_degraded(daemon, "disk")
    allow(resource.RLIM_INFINITY)
    assert daemon.report(pitch())[0] == 250


def test_a_corrupt_database_is_not_overwritten_and_stops_no_mail(tmp_path):
    daemon, rubbish = Daemon(tmp_path).train(), b"rubbish " * 9999
    with daemon:
        (tmp_path / "spamd.db").write_bytes(rubbish)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "not reloaded" in daemon.log)
        assert_degraded(daemon, "corrupt")
    with daemon:
        assert "untrained" in parse(daemon.deliver(letters.spam(1)))["X-Spam-Status"]
    assert (tmp_path / "spamd.db").read_bytes() == rubbish
    assert daemon.run("learn", "spam", "-", stdin=pitch(), check=False).returncode == os.EX_TEMPFAIL


def test_a_deleted_database_acknowledges_no_lesson(daemon):
    (daemon.folder / "spamd.db").unlink()
    assert_degraded(daemon, "No such file")
    eventually(lambda: "mail keeps flowing" in daemon.log)
    assert not (daemon.folder / "spamd.db").exists()


@pytest.mark.parametrize("deleted", ["spamd.db", "spamd.db*"])
def test_a_daemon_takes_up_a_database_that_is_restored_after_its_deletion(daemon, deleted):
    daemon.run("backup", daemon.folder / "backup")
    assert daemon.report(pitch(2))[0] == 250
    for path in daemon.folder.glob(deleted):
        path.unlink()
    daemon.run("restore", daemon.folder / "backup")
    eventually(lambda: daemon.report(letters.spam(3))[0] == 250)
    assert daemon.lessons()["spam"] == 61
    eventually(lambda: parse(daemon.deliver(letters.spam(1)))["X-Spam-Flag"] == "YES")


def test_a_reload_makes_a_deleted_database_anew(daemon):
    assert daemon.report(pitch(2))[0] == 250
    (daemon.folder / "spamd.db").unlink()
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "INFO reloaded" in daemon.log)
    assert daemon.report(pitch())[0] == 250
    assert daemon.lessons()["spam"] == 1


def test_a_file_moved_in_beside_the_old_wal_is_not_written(daemon):
    daemon.run("backup", daemon.folder / "backup")
    before = (daemon.folder / "backup").read_bytes()
    (daemon.folder / "backup").replace(daemon.folder / "spamd.db")
    assert_degraded(daemon, "replaced")
    assert (daemon.folder / "spamd.db").read_bytes() == before


def test_a_read_only_database_defers_reports_until_it_takes_writes(tmp_path, monkeypatch, caplog):
    site = Site(tmp_path, **NO_HINTS).train()
    site.store.close()
    connect = sqlite3.connect  # root may write any file, so ask SQLite
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **options: connect(name.replace("mode=rw", "mode=ro"), **options)
    )
    assert site.verdict(letters.spam(1)).is_spam
    with pytest.raises(StoreUnavailable):
        site.report(attached(pitch()))
    assert "readonly" in caplog.text
    monkeypatch.undo()
    site.report(attached(pitch()))
    assert site.lessons()["spam"] == 61


def test_a_damaged_checkpoint_is_rebuilt_from_the_log(tmp_path):
    daemon = Daemon(tmp_path).train()
    (before,) = daemon.json("check", "-", stdin=pitch())
    with closing(sqlite3.connect(tmp_path / "spamd.db")) as connection, connection:
        connection.execute("UPDATE checkpoint_parts SET data = zeroblob(length(data))")
    with daemon:
        assert f"score={before['score']:.2f} " in parse(daemon.deliver(pitch()))["X-Spam-Status"]
    assert "damaged" in daemon.log
