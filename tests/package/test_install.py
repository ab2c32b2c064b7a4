"""The README's two commands, word for word, on a server that has mail already."""

import bz2
import gzip
import itertools
import lzma
import re
from collections import Counter

import pytest

from tests.guides.mail import miss
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.mail_server import MailServer
from tests.rigs.outside import corpus, eventually
from tests.rigs.postfix import STRANGER
from tests.rigs.snippets import shell_blocks, take

STORED, SENT = 600, 300


@pytest.fixture(scope="module")
def server():
    stored = corpus("list")[:STORED]
    (commands,) = (x for x in shell_blocks("README.md") if "--apply" in x)
    install, apply = commands.splitlines()
    with MailServer() as server:
        store(server, stored)
        server.run(install)
        said = server.run(apply, "y\ny\n")
        assert "Learn from the mail in /var/vmail first" in said and "problem " not in said
        yield server


def store(server, mail):
    """Read mail, as Dovecot's compression leaves it in a Maildir."""
    packers = itertools.cycle((gzip.compress, bz2.compress, lzma.compress))
    for mailbox, part in itertools.product(("", "Junk"), ("cur", "new", "tmp")):
        (server.maildir("office", mailbox) / part).mkdir(parents=True)
    for number, (label, raw) in enumerate(mail):
        folder = server.maildir("office", "Junk" if label == "spam" else "")
        name = f"{1_560_000_000 + number}.M{number}.mx,S={len(raw)}:2,S"
        (folder / "cur" / name).write_bytes(next(packers)(raw))
    server.run("chown -R vmail: /var/vmail")


def send(server, raw, to, sender=STRANGER):
    with server.smtp() as client:
        client.sendmail(sender, to, re.sub(rb"\r?\n", b"\r\n", raw))


def await_report(server, user, delivered):
    mail_id = letters.parse(delivered)["X-Spam-Id"]
    eventually(lambda: f"report from={user} " in server.journal())
    assert f"report from={user} label=spam new=1 originals={mail_id}" in server.journal()


def test_what_root_imported_belongs_to_the_service(server):
    assert set(server.run("find /var/lib/spamd -printf '%u\n'").split()) == {"spamd-filter"}


def test_real_mail_is_sorted_into_inbox_and_junk(server, request):
    mail = corpus("list")[STORED : None if request.config.getoption("--whole-corpus") else STORED + SENT]
    for number, (_, raw) in enumerate(mail):
        send(server, raw, USER, f"{number}@example.net")
    filed = {}

    def all_arrived():
        for mailbox in ("", "Junk"):
            for file in server.maildir("user", mailbox).glob("new/*"):
                number = int(re.match(rb"Return-Path: <(\d+)@", file.read_bytes())[1])
                assert number not in filed
                filed[number] = mailbox or "INBOX"
                file.unlink()
        return len(filed) == len(mail)

    eventually(all_arrived, 60 + len(mail))
    counts = Counter((mail[number][0], mailbox) for number, mailbox in filed.items())
    print(counts)
    assert counts["spam", "Junk"] >= 9 * counts["spam", "INBOX"] and counts["spam", "Junk"] > 0
    assert counts["ham", "INBOX"] >= 99 * counts["ham", "Junk"] and counts["ham", "INBOX"] > 0


def test_a_forward_teaches_as_the_user_who_logged_in(server):
    send(server, miss(1, COLLEAGUE), COLLEAGUE)
    delivered = take(server.maildir("colleague"))
    server.submit(letters.inline(delivered, sender=USER), COLLEAGUE, USER, "spam@example.com")
    await_report(server, COLLEAGUE, delivered)


def test_a_move_to_junk_teaches_as_the_user_who_moved(server):
    send(server, miss(2, topic=1), [USER, COLLEAGUE])
    take(server.maildir("colleague"))
    with server.imap(USER) as imap:
        eventually(lambda: imap.select("INBOX")[1] == [b"1"])
        delivered = imap.fetch("1", "(BODY.PEEK[])")[1][0][1]
        imap.create("Junk")
        assert imap.xatom("MOVE", "1", "Junk")[0] == "OK"
    await_report(server, USER, delivered)
    assert "Error" not in server.log("dovecot")


def test_outbound_mail_verifies_though_its_headers_are_rewritten(server):
    server.submit(letters.letter("Lunch", "Noon?", USER, "team@example.org"), USER, USER, "team@example.org")
    sent = take(server.maildir("team"))
    assert letters.parse(sent)["From"] == "sales@example.com"
    send(server, sent, COLLEAGUE)
    folders = [server.maildir("colleague", x) for x in ("", "Junk")]  # it comes from outside in our name
    filed = eventually(lambda: next((x for x in folders if any(x.glob("new/*"))), None))
    assert "dkim=pass" in letters.parse(take(filed))["Authentication-Results"]
