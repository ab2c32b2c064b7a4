import os
import signal
import stat
import subprocess

import pytest

from tests.rigs.daemon import Daemon
from tests.rigs.letters import pitch
from tests.rigs.outside import eventually


@pytest.fixture
def source(tmp_path):
    source = Daemon(tmp_path / "source")
    source.run("learn", "spam", "-", stdin=pitch())
    return source


def test_a_symbolic_link_is_followed(source, tmp_path):
    (tmp_path / "latest").symlink_to("monday")
    source.run("backup", tmp_path / "latest")
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "monday").read_bytes().startswith(b"SQLite")
    assert stat.S_IMODE((tmp_path / "monday").stat().st_mode) == 0o600


def test_a_backup_goes_through_a_pipe(source, tmp_path):
    copy = Daemon(tmp_path / "copy")
    assert b"Restored 1 lesson" in copy.run("restore", "-", stdin=source.run("backup", "-").stdout).stdout


def test_what_is_no_backup_creates_no_database(tmp_path):
    assert Daemon(tmp_path).run("restore", "-", stdin=pitch(), check=False).returncode == os.EX_DATAERR
    assert not (tmp_path / "spamd.db").exists()


def test_sigterm_leaves_no_partial_copy(source, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(scratch)}}
    with subprocess.Popen(source.command("backup", "-"), **options) as backup:
        eventually(lambda: list(scratch.glob("*/backup")))  # it cannot finish, as nobody reads the pipe
        backup.terminate()
        backup.communicate()
    assert (backup.returncode, list(scratch.iterdir())) == (128 + signal.SIGTERM, [])
