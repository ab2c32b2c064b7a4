"""The Dovecot guide: a real Postfix, the LMTP listener, and a real Dovecot with Sieve and IMAP."""

import itertools
import json
import re

import pytest

from spamd.mailboxes import folder_names
from tests.guides.mail import FORGED, assert_tagged_once, await_match, is_flagged, miss, taught
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.dovecot import Dovecot
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import PROJECT, eventually, free_port
from tests.rigs.postfix import Postfix
from tests.rigs.snippets import SOCKET, SOCKET_GROUP, settings

PORTS = {10025: free_port(), 10028: free_port()}
SPECIAL_USE = r"""
namespace inbox {
  prefix = INBOX.
  mailbox Sifted {
    special_use = \Junk
    auto = create
  }
  mailbox Gone {
    special_use = \Trash
  }
}
"""
NUMBERS = itertools.count(100)


@pytest.fixture(scope="module")
def local(public):
    return {SOCKET: public / "local.sock", "spamd-users": SOCKET_GROUP}


@pytest.fixture(scope="module")
def dovecot(public, command, local):
    with Dovecot(public, command, local) as dovecot:
        yield dovecot


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, dovecot, local):
    daemon = Daemon(tmp_path_factory.mktemp("dovecot"), **settings("procmail/local.yaml", local))
    daemon.configure(outbound={"relay": f"smtp://127.0.0.1:{PORTS[10028]}"})
    daemon.configure(**settings("dovecot/lmtp.yaml", PORTS | {"/run/dovecot/lmtp": dovecot.lmtp}))
    with taught(daemon):
        yield daemon


@pytest.fixture(scope="module")
def postfix(daemon):
    """With the outbound side of the Postfix guide, and port 25 as it was."""
    snippets = (PROJECT / "config/dovecot/postfix-main.cf", "after-queue.master.cf")
    ports = PORTS | {10027: daemon.outbound}
    with Postfix(*snippets, master="smtp inet n - n - - smtpd", replace=ports) as postfix:
        yield postfix


def arrive(postfix, imap, raw, mailbox):
    """The message, once it is the only one in `mailbox`."""
    assert postfix.send(raw)[0] == 250
    eventually(lambda: imap.select(mailbox)[1] == [b"1"])
    return imap.fetch("1", "(BODY.PEEK[])")[1][0][1]


def move(imap, source, target):
    imap.create(target)
    imap.select(source)
    assert imap.xatom("MOVE", "*", target)[0] == "OK"  # the index may still list one that a test took


def test_spam_goes_to_junk_and_ham_to_the_inbox(postfix, dovecot):
    assert postfix.send(FORGED + letters.pitch(1))[0] == postfix.send(letters.ham(1))[0] == 250
    assert_tagged_once(dovecot.take(mailbox="Junk"), letters.pitch(1))
    assert dovecot.take().endswith(letters.ham(1).replace(b"\r\n", b"\n"))


def test_a_forward_changes_the_verdict_for_that_recipient_only(postfix, dovecot, daemon):
    assert postfix.send(miss(1))[0] == 250
    missed = dovecot.take()
    assert postfix.submit(letters.inline(missed))[0] == 250
    await_match(daemon, missed)
    assert postfix.send(miss(2), to=(USER, COLLEAGUE))[0] == 250
    assert is_flagged(dovecot.take("user", "Junk"))
    assert not is_flagged(dovecot.take("colleague"))


def test_moving_into_junk_teaches_spam_and_moving_out_teaches_ham(postfix, dovecot, daemon):
    with dovecot.imap() as imap:
        mail_id = letters.parse(arrive(postfix, imap, miss(3, topic=1), "INBOX"))["X-Spam-Id"]
        move(imap, "INBOX", "Junk")
        assert "Error" not in dovecot.log
        assert f"from={USER} label=spam new=1 originals={mail_id}" in daemon.log
        move(imap, "Junk", "Archive")
        assert f"label=ham new=1 originals={mail_id}" in daemon.log
    assert postfix.send(miss(4, topic=1))[0] == 250
    assert not is_flagged(dovecot.take())


def taught_by_move(dovecot, daemon, source, target):
    """The labels that the colleague reports by moving a new message."""
    before = len(daemon.log)
    with dovecot.imap(COLLEAGUE) as imap:
        imap.create(source)
        assert imap.append(source, None, None, letters.ham(next(NUMBERS)))[0] == "OK"
        move(imap, source, target)
    assert "Error" not in dovecot.log
    return re.findall(rf"report from={COLLEAGUE} label=(\w+)", daemon.log[before:])


@pytest.mark.parametrize(
    ("source", "target", "labels"),
    [
        ("INBOX", "Spam", ["spam"]),
        ("INBOX", '"Junk E-mail"', ["spam"]),
        ("INBOX", "Junk.Lottery", ["spam"]),
        ("INBOX", "INBOX.Junk", ["spam"]),
        ("INBOX", '"Courrier ind&AOk-sirable"', ["spam"]),
        ("INBOX", "&BCEEPwQwBDw-", ["spam"]),  # Спам
        ("Trash", "Junk", ["spam"]),
        ("Spam", "INBOX", ["ham"]),
        ("Junk.Lottery", "Projects", ["ham"]),
        ("Junk", '"Not Spam"', ["ham"]),
        ("Junk", "Trash", []),
        ("Junk", "INBOX.Trash", []),
        ("Junk", "Papierkorb", []),
        ("Junk", "Corbeille", []),
        ("Junk", '"Deleted Items.Old"', []),
        ("Junk", "Junk.Lottery", []),
        ("INBOX", "Archive", []),
        ("INBOX", "Junkers", []),
        ("Trash", "INBOX", []),
    ],
)
def test_a_move_teaches_what_the_folders_names_mean(dovecot, daemon, source, target, labels):
    assert taught_by_move(dovecot, daemon, source, target) == labels


def test_special_use_counts_whatever_the_name(public, command, local, daemon):
    with Dovecot(public / "special", command, local, SPECIAL_USE) as dovecot:
        assert taught_by_move(dovecot, daemon, "INBOX", "INBOX.Sifted") == ["spam"]
        assert taught_by_move(dovecot, daemon, "INBOX.Sifted", "INBOX") == ["ham"]
        assert taught_by_move(dovecot, daemon, "INBOX.Sifted", "INBOX.Gone") == []
        dovecot.deliver(b"X-Spam-Flag: YES\r\n" + letters.pitch(3))
        assert is_flagged(dovecot.take(mailbox="Sifted"))


def test_an_ordinary_move_starts_no_program(public, local, daemon):
    with Dovecot(public / "failing", "/bin/false", local) as dovecot:
        assert taught_by_move(dovecot, daemon, "INBOX", "Projects") == []
        with dovecot.imap(COLLEAGUE) as imap:
            move(imap, "Projects", "Junk")
        eventually(lambda: "Error" in dovecot.log)


def test_the_script_asks_spamd_about_every_name_of_a_spam_folder():
    script = (PROJECT / "config/dovecot/report.sieve").read_text()
    parts = [x.encode() for x in json.loads(re.search(r":contains .* (\[[^]]+\])", script)[1])]
    names = [name.strip() for name in folder_names._NAMES["spam"].split(",")]
    spellings = [spell(name) for name in names for spell in (str.lower, str.title, str.upper)]
    # Like Sieve's comparator, bytes.lower() folds ASCII alone.
    assert [x for x in spellings if not any(part in x.encode().lower() for part in parts)] == []


def test_a_move_works_while_the_daemon_is_down(postfix, dovecot, daemon):
    with dovecot.imap() as imap:
        arrive(postfix, imap, letters.ham(2), "INBOX")
        daemon.stop()
        move(imap, "INBOX", "Junk")
        assert imap.select("Junk")[1] == [b"1"]
