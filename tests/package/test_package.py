"""The package's life on Debian's stock Postfix and Dovecot, and the other ways to install."""

import re
import tomllib

import pytest

from tests.package.steps import APPLY, INSTALL, UNDO, send_spam, state
from tests.rigs import letters
from tests.rigs.mail_server import MailServer
from tests.rigs.outside import PROJECT, eventually
from tests.rigs.snippets import shell_blocks


@pytest.fixture
def server():
    with MailServer(has_virtual_users=False) as server:
        server.run("useradd --create-home user")
        yield server


def is_filtered(server):
    spool = server.path("/var/mail/user")
    spool.unlink(missing_ok=True)
    send_spam(server)
    eventually(lambda: spool.exists() and b"GTUBE" in spool.read_bytes())
    return b"\nX-Spam-Flag: YES\n" in spool.read_bytes()


def test_the_package_has_the_projects_version():
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    assert (PROJECT / "debian/changelog").read_text().startswith(f"spamd-filter ({version})")


def test_from_install_to_purge(server):
    before = state(server)
    server.run(INSTALL)
    assert not re.search(
        r"/usr/sbin/|/spamd\.service|/init\.d/spamd$", server.run("dpkg -L spamd-filter"), re.M
    )
    assert "no submission port" in server.run("spamd-filter init --apply --yes")
    assert is_filtered(server) and "report.sieve" in server.run("doveconf -n")

    server.run("postconf -M 'submission/inet=submission inet n - y - - smtpd -o smtpd_sasl_auth_enable=yes'")
    server.run(APPLY)
    assert server.run("postconf -Ph submission/inet/content_filter") == "spamd:[127.0.0.1]:10027\n"
    server.run("postconf -MX submission/inet; spamd-filter learn spam -", letters.pitch().decode())

    applied, process = state(server), server.run("systemctl show -p MainPID spamd-filter")
    server.run(f"{INSTALL} --reinstall")
    assert state(server) == applied and server.run("systemctl show -p MainPID spamd-filter") != process
    assert len(server.run("spamd-filter lessons --json").splitlines()) == 1 and is_filtered(server)

    server.run("apt-get remove -y spamd-filter")
    assert not is_filtered(server)
    assert (
        server.path("/var/lib/spamd/spamd.db").exists() and not server.path("/usr/lib/spamd-filter").exists()
    )
    server.run("apt-get purge -y spamd-filter")
    assert state(server) == before and not server.path("/var/lib/spamd").exists()


def test_without_systemd_the_init_script_serves(server):
    server.run(f"{INSTALL}; mount -t tmpfs none /run/systemd")
    before = state(server)
    server.run(APPLY)
    assert is_filtered(server) and "verdict=spam" in server.log("spamd-filter")
    server.run(UNDO)
    assert state(server) == before


def test_the_manuals_install_with_pip(server):
    if not (PROJECT / ".run/wheels").is_dir():
        pytest.skip("needs `make wheels`")
    (commands,) = (x for x in shell_blocks("docs/install.md") if "pip install" in x)
    server.run(f"cd /mnt\n{commands}", "y\ny\n")
    assert is_filtered(server)
