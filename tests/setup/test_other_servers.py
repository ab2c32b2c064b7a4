"""What the doctor sees of Dovecot, through its own doveconf, and of the systemd unit."""

import os
import shutil

import pytest

from spamd.config.listeners import Listener
from spamd.config.settings import Settings
from spamd.setup.checks.dovecot_checks import check_dovecot
from spamd.setup.checks.unit_checks import UNIT, check_unit
from tests.rigs.dovecot_syntax import dovecot_config
from tests.rigs.outside import PROJECT, program
from tests.rigs.snippets import SOCKET, snippet
from tests.setup.test_doctor import troubles

LISTENING = Settings(local=Listener(listen=SOCKET))


@pytest.fixture
def examine(tmp_path):
    """With the guide's files for the other release of Dovecot, if `is_right` is false."""
    program("doveconf")
    for script in (PROJECT / "config/dovecot").glob("*.sieve"):
        shutil.copy(script, tmp_path)
        (tmp_path / script.name).with_suffix(".svbin").touch()

    def examine(settings=LISTENING, is_right=True):
        base = dovecot_config("", tmp_path)
        release = "2.4" if ("dovecot_config_version" in base) == is_right else "2.3"
        config = tmp_path / "dovecot.conf"
        config.write_text(base + snippet(f"dovecot/spamd-{release}.conf", {"/etc/dovecot/sieve": tmp_path}))
        found = list(check_dovecot(settings, config))
        assert found
        return troubles(found)

    return examine


def test_the_guide_is_approved_and_settings_for_another_release_are_not(examine):
    assert examine() == ""
    assert "Dovecot cannot start" in examine(is_right=False)


def test_scripts_that_cannot_run_or_teach_wrongly_are_found(examine, tmp_path):
    assert "where spamd does not listen" in examine(Settings())
    (tmp_path / "report.sieve").write_text('pipe :copy "spamd" ["report", "ham", "--user=${1}"];')
    os.utime(tmp_path / "report.svbin", (0, 0))
    assert "is not compiled" in examine() and "is learned as ham" in examine()


def test_a_unit_that_keeps_the_daemon_from_postgresql_is_found(tmp_path):
    postgresql = Settings(database="postgresql+psycopg:///spamd")
    (tmp_path / UNIT).write_text("[Service]\nProtectHome=yes\n")
    assert "cannot connect to PostgreSQL" in troubles(check_unit(postgresql, (tmp_path,)))
    assert troubles(check_unit(Settings(), (tmp_path,))) == ""
    (tmp_path / f"{UNIT}.d").mkdir()
    (tmp_path / f"{UNIT}.d/override.conf").write_text("[Service]\nProtectHome = tmpfs\n")
    assert troubles(check_unit(postgresql, (tmp_path,))) == ""
