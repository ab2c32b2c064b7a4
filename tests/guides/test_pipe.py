"""The pipe guide, with a real procmail and maildrop, as a user who can read neither database nor settings."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.guides.mail import FORGED, assert_tagged_once, await_match, taught
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.outside import program
from tests.rigs.snippets import MAIL_USER, SOCKET, SOCKET_GROUP, settings, snippet, take

SPAM = (FORGED + letters.pitch(1)).replace(b"\r\n", b"\n")
AGENTS = {"procmail": ("procmailrc", "-m"), "maildrop": ("mailfilter",)}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, public, command):
    local = {SOCKET: public / "local.sock", "spamd-users": SOCKET_GROUP}
    daemon = Daemon(tmp_path_factory.mktemp("pipe"), **settings("procmail/local.yaml", local))
    with taught(daemon):
        yield daemon


@pytest.fixture
def home(public):
    home = Path(tempfile.mkdtemp(dir=public))
    for part in ("new", "cur", "tmp"):
        (home / "Maildir/.Junk" / part).mkdir(parents=True)
        (home / "Maildir" / part).mkdir()
    return home


@pytest.fixture
def deliver(daemon, public, command, home):
    def deliver(agent, raw, groups=(SOCKET_GROUP,)):
        name, *options = AGENTS[agent]
        rules = snippet(f"procmail/{name}", {SOCKET: public / "local.sock", "/usr/bin/spamd-filter": command})
        (home / name).write_text(
            f"SHELL=/bin/sh\nDEFAULT={home}/Maildir/\n{rules}".replace('"Maildir', f'"{home}/Maildir')
        )
        (home / name).chmod(0o600)
        subprocess.run(["chown", "-R", "65534:65534", home], check=True)
        # A copy is not setuid, so it keeps the groups that it is given here.
        shutil.copyfile(program(agent, root=True), home / agent).chmod(0o755)
        words = [home / agent, *options, home / name]
        return subprocess.run(words, input=raw, cwd=home, env={}, extra_groups=groups, **MAIL_USER).returncode

    return deliver


@pytest.mark.parametrize("agent", AGENTS)
def test_spam_goes_to_junk_and_ham_to_the_inbox(deliver, home, agent):
    assert deliver(agent, SPAM) == deliver(agent, letters.ham(1).replace(b"\r\n", b"\n")) == 0
    assert_tagged_once(take(home / "Maildir/.Junk").rstrip(), letters.pitch(1))
    assert b"X-Spam-Status: No" in take(home / "Maildir")


def test_the_login_finds_the_remembered_mail(deliver, home, daemon):
    assert deliver("procmail", letters.ham(2).replace(b"\r\n", b"\n")) == 0
    delivered = take(home / "Maildir")
    assert (
        daemon.send(daemon.outbound, letters.inline(delivered), "nobody@example.com", "spam@example.com")[0]
        == 250
    )
    await_match(daemon, delivered, "nobody@example.com")


def test_outside_the_group_procmail_gets_the_mail_untagged(deliver, home):
    assert deliver("procmail", SPAM, groups=()) == 0
    assert take(home / "Maildir").rstrip() == letters.pitch(1).replace(b"\r\n", b"\n").rstrip()


def test_outside_the_group_maildrop_defers(deliver, home):
    assert deliver("maildrop", SPAM, groups=()) == 75
    assert list(home.glob("Maildir/**/new/*")) == []


def test_settings_that_cannot_be_read_are_no_obstacle(daemon, command, public):
    words = [command, "--config", daemon.config, "filter", "--socket", public / "local.sock"]
    done = subprocess.run(words, input=SPAM, capture_output=True, extra_groups=[SOCKET_GROUP], **MAIL_USER)
    assert (done.returncode, done.stderr) == (0, b"")
    assert_tagged_once(done.stdout, letters.pitch(1))


def test_spamc_can_use_the_same_socket(daemon, public):
    words = [program("spamc"), "-F", "/dev/null", "-x", "-U", public / "local.sock"]
    assert_tagged_once(subprocess.run(words, input=SPAM, capture_output=True).stdout, letters.pitch(1))
