"""The milter guide, behind a real Postfix."""

import re
import smtplib

import pytest

from spamd.mail.reader import read_excerpt
from spamd.store.store import open_store_to_read
from tests.guides.mail import (
    BLOCKED,
    FORGED,
    POLICY,
    assert_tagged_once,
    await_match,
    is_flagged,
    miss,
    taught,
)
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import COLLEAGUE, USER, parse
from tests.rigs.outside import eventually, free_port, shared
from tests.rigs.postfix import SNIPPETS, Postfix
from tests.rigs.snippets import settings

GUIDE = ("milter.main.cf", "milter.master.cf", "milter-webmail.master.cf", "secret-addresses.main.cf")
PORTS = {10029: free_port()}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("milter"), **settings("postfix/milter.yaml", PORTS))
    daemon.configure(policy=POLICY, feedback={"secret_addresses": True}, limits={"message_size": 500_000})
    with taught(daemon):
        yield daemon


@pytest.fixture(scope="module")
def postfix(daemon):
    with Postfix(
        *GUIDE, main="smtpd_authorized_xclient_hosts = 127.0.0.1", replace=PORTS | {"/etc/postfix": SNIPPETS}
    ) as postfix:
        yield postfix


def deliver(postfix, raw):
    assert postfix.send(raw)[0] == 250, postfix.log
    return postfix.take()


def test_spam_is_tagged_and_forged_headers_go(postfix):
    assert_tagged_once(deliver(postfix, FORGED + letters.pitch(1)), letters.pitch(1))


def test_ham_only_gains_headers(postfix):
    delivered = deliver(postfix, letters.ham(1))
    assert delivered.endswith(letters.ham(1).replace(b"\r\n", b"\n"))
    assert parse(delivered)["X-Spam-Status"].startswith("No, score=")
    assert len(parse(delivered).get_all("Received")) == 1


@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        (b"", "[SPAM]"),
        (b"Subject:tight\r\n", "[SPAM] tight"),
        (b"Subject: folded\r\n\tin two\r\n", "[SPAM] folded\tin two"),
        (b"Subject: =?utf-8?q?caf=C3=A9?=\r\n", "[SPAM] café"),
        ("Subject: café 100%\r\n".encode(), "[SPAM] café 100%"),
    ],
)
def test_every_kind_of_subject_is_tagged(postfix, subject, shown):
    raw = re.sub(rb"Subject: .*\n", lambda _: subject, letters.pitch(2))
    assert parse(deliver(postfix, raw)).get_all("Subject") == [shown]


@pytest.mark.parametrize(
    "client", ["NAME=mail.example.net ADDR=192.0.2.1", "NAME=[UNAVAILABLE] ADDR=192.0.2.2"]
)
def test_the_model_sees_the_received_line_that_postfix_hides(postfix, daemon, client):
    with smtplib.SMTP("127.0.0.1", postfix.smtp, local_hostname="client.example.net") as smtp:
        assert smtp.docmd("XCLIENT", client)[0] == 220
        smtp.sendmail("sender@example.net", USER, letters.ham(4))
    delivered = postfix.take()
    mail_id, store = parse(delivered)["X-Spam-Id"], open_store_to_read(daemon.settings["database"])
    seen, stored = eventually(lambda: store.mail.get([mail_id]))[mail_id][1], read_excerpt(delivered)
    store.close()
    assert seen.headers.startswith(b"Received: from client.example.net (") and seen.text == stored.text
    clock = re.compile(rb"; \w{3}, .*")  # the two may have looked at it in different seconds
    assert clock.sub(b"", seen.headers) == clock.sub(b"", stored.headers)


def test_a_forwarded_miss_is_learned_and_the_next_copy_is_tagged(postfix, daemon):
    missed = deliver(postfix, miss(1))
    assert not is_flagged(missed)
    assert postfix.submit(letters.inline(missed), sender=COLLEAGUE, login="user")[0] == 250
    await_match(daemon, missed)  # the login is the reporter, whatever the sender
    assert is_flagged(deliver(postfix, miss(2)))


def test_other_recipients_of_a_report_get_it_once_and_untouched(postfix, daemon):
    missed = deliver(postfix, miss(3, topic=1))
    assert postfix.submit(letters.attached(missed), to=("Spam@Example.com", COLLEAGUE))[0] == 250
    await_match(daemon, missed)
    assert "X-Spam-Status" not in parse(postfix.take("colleague"))
    postfix.settle()
    assert postfix.mailbox("colleague") == postfix.mailbox("user") == []  # and no bounce


def test_a_report_with_nothing_in_it_is_refused_with_advice(postfix):
    code, text = postfix.submit(letters.letter("spam", "this is spam", USER))
    assert code == 550 and "click Forward" in text


def test_port_25_refuses_the_feedback_address(postfix):
    assert postfix.send(letters.attached(letters.ham(2)), sender=USER, to=("spam@example.com",))[0] == 550


def test_a_secret_address_teaches_from_port_25(postfix, daemon):
    address = re.search(r"spam\+\S+@example.com", daemon.run("key", "add", USER).stdout.decode())[0]
    missed = deliver(postfix, miss(4, topic=2))
    assert postfix.send(letters.attached(missed), sender=USER, to=(address, COLLEAGUE))[0] == 250
    await_match(daemon, missed)
    assert "X-Spam-Status" in parse(postfix.take("colleague"))
    postfix.settle()
    assert postfix.mailbox("postmaster") == []


def test_outbound_mail_is_untouched(postfix):
    raw = b"X-Spam-Flag: NO\r\n" + letters.pitch(3)
    assert postfix.submit(raw, to=("friend@example.org",))[0] == 250
    delivered = postfix.take("outside")
    assert delivered.endswith(raw.replace(b"\r\n", b"\n")) and b"X-Spam-Status" not in delivered


def test_webmail_reports_through_sendmail(postfix, daemon):
    missed = deliver(postfix, miss(5, topic=3))
    postfix.sendmail(letters.attached(missed))
    await_match(daemon, missed)
    eventually(lambda: "milter-discard: END-OF-MESSAGE from localhost" in postfix.log)


def test_refusal_happens_in_the_session_and_spares_postmaster(postfix):
    assert postfix.send(letters.pitch(4), sender=BLOCKED) == (550, "5.7.1 Refused as spam")
    assert postfix.send(letters.pitch(4), sender=BLOCKED, to=("postmaster@example.com",))[0] == 250
    assert is_flagged(postfix.take("postmaster"))


def test_a_message_past_the_size_limit_is_scanned_and_arrives_whole(postfix):
    raw = letters.letter("Large", "A line of many.\n" * 50_000, BLOCKED)
    assert postfix.send(FORGED + raw, to=("postmaster@example.com",))[0] == 250
    assert_tagged_once(postfix.take("postmaster"), raw)


def test_mail_waits_while_the_daemon_is_down(postfix, daemon):
    daemon.stop()
    try:
        assert postfix.send(letters.ham(3))[0] == 451
    finally:
        daemon.start()


def test_messy_mail_gets_our_verdict_and_no_other(postfix):
    paths = sorted(shared("testsets/mime").rglob("*.eml"))
    assert len(paths) > 100
    for path in paths:
        raw = b"".join(line + b"\r\n" for line in path.read_bytes().splitlines())
        head = deliver(postfix, FORGED + raw).partition(b"\n\n")[0].lower()
        assert head.count(b"\nx-spam-status:") == 1 and b"x-spam-id: forged" not in head, path.name
