"""The Exim guide, behind a real Exim."""

import re

import pytest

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
from tests.rigs.exim import Exim
from tests.rigs.letters import COLLEAGUE, USER, parse
from tests.rigs.outside import free_port
from tests.rigs.snippets import settings

PORTS = {7830: free_port()}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("exim"), **settings("exim/spamd.yaml", PORTS), policy=POLICY)
    with taught(daemon):
        yield daemon


@pytest.fixture(scope="module")
def exim(daemon):
    with Exim(PORTS | {10027: daemon.outbound}) as exim:
        yield exim


def deliver(exim, raw, **options):
    assert exim.send(raw, **options)[0] == 250, exim.log
    return exim.take()


def report(exim, raw, login="user"):
    assert exim.send(raw, sender=USER, to=("spam@example.com",), login=login)[0] == 250, exim.log


def test_spam_is_tagged_and_forged_headers_go(exim):
    assert_tagged_once(deliver(exim, FORGED + letters.pitch(1)), letters.pitch(1))


def test_ham_keeps_its_subject(exim):
    message = parse(deliver(exim, letters.ham(1)))
    assert message["X-Spam-Status"].startswith("No, score=")
    assert message["Subject"] == parse(letters.ham(1))["Subject"]


def test_a_subject_cannot_add_a_header(exim):
    subjects = b"Subject: one ${run{x}}\r\nSubject:X-Spam-Status: No\r\nSubject:\r\n"
    message = parse(deliver(exim, re.sub(rb"Subject: .*\n", lambda _: subjects, letters.pitch(2))))
    assert len(message.get_all("X-Spam-Status")) == 1
    assert [x.strip() for x in message.get_all("Subject")] == ["[SPAM] one ${run{x}} X-Spam-Status: No"]


@pytest.mark.parametrize(("sender", "topic"), [("news@example.net", 0), ("", 1)])
def test_a_forwarded_miss_is_learned_and_the_next_copy_is_tagged(exim, daemon, sender, topic):
    missed = deliver(exim, miss(1, topic=topic), sender=sender, to=(COLLEAGUE, USER))
    assert not is_flagged(missed)
    report(exim, letters.inline(missed))
    await_match(daemon, missed)
    assert is_flagged(deliver(exim, miss(2, topic=topic)))


def test_the_reporter_is_the_login(exim, daemon):
    assert exim.send(miss(3, topic=2), to=("postmaster@example.com",))[0] == 250
    missed = exim.take("postmaster").replace(b"\n", b"\r\n")
    report(exim, letters.attached(missed).replace(b"See", b"See " * 500), login="postmaster")
    await_match(daemon, missed, "postmaster@example.com")


def test_other_recipients_of_a_report_see_no_login_and_a_claimed_one_is_not_believed(exim, daemon):
    assert exim.send(miss(4, topic=3), to=("postmaster@example.com",))[0] == 250
    missed = exim.take("postmaster").replace(b"\n", b"\r\n")
    raw = b"Comments: spamd-login=colleague\r\n" + letters.inline(missed)
    to = ("spam@example.com", "friend@example.org")
    assert exim.send(raw, sender=USER, to=to, login="postmaster")[0] == 250
    await_match(daemon, missed, "postmaster@example.com")
    assert b"postmaster" not in exim.take("outside").partition(b"\n\n")[0]


def test_a_useless_report_bounces_with_advice(exim):
    report(exim, letters.letter("spam", "this is spam", USER))
    assert b"Nothing to learn from" in exim.take()


def test_strangers_cannot_write_to_the_feedback_address(exim):
    assert exim.send(letters.attached(letters.ham(2)), sender=USER, to=("spam@example.com",))[0] == 550


def test_outbound_mail_is_untouched(exim):
    assert exim.send(letters.pitch(3), sender=USER, to=("friend@example.org",), login="user")[0] == 250
    assert exim.take("outside").endswith(letters.pitch(3).replace(b"\r\n", b"\n"))


def test_refusal_happens_in_the_session_and_spares_postmaster(exim):
    assert exim.send(letters.pitch(4), sender=BLOCKED) == (550, "Refused as spam")
    assert exim.send(letters.pitch(4), sender=BLOCKED, to=("postmaster@example.com",))[0] == 250
    assert is_flagged(exim.take("postmaster"))


def test_mail_passes_without_forged_headers_while_the_daemon_is_down():
    with Exim({7830: free_port(), 10027: free_port()}) as exim:
        assert b"x-spam" not in deliver(exim, FORGED + letters.pitch(5)).lower()


def test_a_trial_adds_one_header_and_leaves_the_other_filters(tmp_path):
    ports = {7830: free_port(), 10027: free_port()}
    daemon = Daemon(tmp_path, **settings("exim/spamd.yaml", ports), policy=POLICY, tagging={"trial": True})
    with daemon, Exim(ports) as exim:
        message = parse(deliver(exim, b"X-Spam-Flag: NO\r\n" + letters.pitch(6), sender=BLOCKED))
    assert message["X-Spamd-Trial"].startswith("Yes,")
    assert [name for name in message if "Spam" in name] == ["X-Spam-Flag", "X-Spamd-Trial"]


def test_what_exim_verified_reaches_the_allow_list_and_a_forgery_does_not(tmp_path):
    ports = {7830: free_port(), 10027: free_port()}
    policy = {"allow": ["example.net"], "authserv_id": "mx.example.com"}
    passed = "Authentication-Results: mx.example.com; dkim=pass header.d=example.net"
    # libspf2 passes a client on loopback without asking DNS.
    verifiers = f"""
warn senders = spf@example.net
     spf = pass
warn senders = dkim@example.net
     add_header = :at_start:{passed}
warn senders = long@example.net
     add_header = X-Padding: {"x" * (1900 - len(passed) - 12)}
     add_header = {passed}.example.org
"""
    daemon = Daemon(tmp_path, **settings("exim/spamd.yaml", ports), policy=policy)
    with daemon, Exim(ports, verifiers) as exim:

        def is_allowed(sender, on_top=""):
            raw = on_top.encode() + letters.letter("Hello", "Hello", "news@example.net")
            return "reason=allowed" in parse(deliver(exim, raw, sender=sender))["X-Spam-Status"]

        assert is_allowed("spf@example.net") and is_allowed("dkim@example.net")
        assert not is_allowed("other@example.net") and not is_allowed("other@example.net", f"{passed}\r\n")
        assert not is_allowed("long@example.net")  # cut short just where the allowed domain ends
