"""The milter door on the real service. tests/guides has it behind a real Postfix."""

import contextlib
import struct

import pytest

from spamd.doors.listening.answers import Answer
from spamd.doors.milter.door import MilterDoor
from spamd.doors.milter.packets import refusal
from spamd.doors.milter.trace import received
from spamd.failures import StoreUnavailable
from spamd.mail.provenance import read_provenance
from tests.doors.milter.mta import OLD_SENDMAIL, POSTFIX, Mta, changes
from tests.rigs import letters
from tests.rigs.door import OpenDoor
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import eventually
from tests.rigs.site import Site

CONTINUE, DISCARD = (b"c", b""), (b"d", b"")
REPORT = letters.attached(letters.pitch())
AS_USER = {"sender": USER, "to": ("spam@example.com",), "login": USER}
PADDING = b"A line of many.\r\n" * 20_000


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(offer=POSTFIX, acknowledge=None, **settings):
            site = Site(tmp_path, **settings)
            door = stack.enter_context(OpenDoor(MilterDoor, site.service, acknowledge=acknowledge))
            return site, door, stack.enter_context(contextlib.closing(Mta(door.connect(), offer)))

        yield start


def fail_with(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize(("offer", "blank"), [(POSTFIX, " "), (OLD_SENDMAIL, "")])
def test_headers_are_changed_on_the_terms_that_the_mta_offers(start, offer, blank):
    site, _, mta = start(offer)
    site.learn("spam", letters.pitch())
    assert mta.version == offer[0] and not mta.actions & ~offer[1] and not mta.options & ~offer[2]
    answers = mta.send(b"X-Spam-Flag: NO\r\n" + letters.pitch(1))
    assert changes(answers, b"m") == {"X-Spam-Flag": "", "Subject": f"{blank}[SPAM] You have won"}
    assert changes(answers)["X-Spam-Flag"] == f"{blank}YES"
    assert answers[-1] == CONTINUE


def test_the_score_is_that_of_the_message_with_its_received_line(start):
    site, _, mta = start()
    site.train()
    line = received(b"mail.example.net\x004\0\x19192.0.2.1\0", b"mail.example.net", {}, [USER])
    score = float(changes(mta.send(letters.spam(1)))["X-Spam-Status"].split()[1].removeprefix("score="))
    assert score == pytest.approx(site.verdict(line + letters.spam(1)).score, abs=0.1)


def test_a_login_holds_for_one_message_only(start):
    site, _, mta = start()
    assert mta.send(letters.ham(1), login=USER) == [CONTINUE]
    assert "X-Spam-Status" in changes(mta.send(REPORT, sender=USER, to=("spam@example.com",)))
    mta.begin(**AS_USER)
    mta.say(b"A")
    assert "X-Spam-Status" in changes(mta.send(REPORT, sender=USER, to=("spam@example.com",)))
    assert site.lessons() == {}


@pytest.mark.parametrize("address", [b"2001:db8::1", b"IPv6:2001:db8::1"])
def test_an_ipv6_client_is_written_as_postfix_writes_it(address):
    line = received(b"[%b]\x006\0\0%b\0" % (address, address), b"mail", {}, [USER])
    assert line.startswith(b"Received: from mail (unknown [IPv6:2001:db8::1])\r\n")


def test_a_helo_name_cannot_pass_for_a_login_or_add_a_header():
    line = received(b"", b"x (y) (Authenticated sender: admin) by z\r\nSubject: x", {}, [USER, COLLEAGUE])
    assert read_provenance(line).login is None
    assert letters.parse(line).keys() == ["Received"]


def test_a_report_is_committed_and_then_discarded(start):
    sent = []
    site, _, mta = start(acknowledge=lambda to, raw: sent.append(to), feedback={"acknowledge": True})
    assert mta.send(REPORT, **AS_USER) == [DISCARD]
    assert site.lessons() == {"spam": 1} and sent == [USER]


def test_a_redirect_with_a_strangers_sender_teaches(start):
    site, _, mta = start()
    redirect = f"Resent-From: {USER}\r\n".encode() + letters.pitch()
    assert mta.send(redirect, **AS_USER | {"sender": "awards@example.net", "login": "user"}) == [DISCARD]
    assert site.lessons() == {"spam": 1}


def test_a_useless_report_still_reaches_its_other_recipients(start):
    _, _, mta = start()
    answers = mta.send(letters.letter("spam", "no"), **AS_USER | {"to": ("spam@example.com", COLLEAGUE)})
    assert answers == [(b"-", b"<spam@example.com>\0"), CONTINUE]


@pytest.mark.parametrize("error", [StoreUnavailable("The database is locked"), KeyError("a bug")])
def test_a_report_that_cannot_be_stored_is_deferred_for_all_recipients(start, monkeypatch, error):
    site, _, mta = start()
    monkeypatch.setattr(site.service, "report", fail_with(error))
    [(kind, text)] = mta.send(REPORT, **AS_USER | {"to": ("spam@example.com", COLLEAGUE)})
    assert (kind, text[:9]) == (b"y", b"451 4.3.0")


def test_when_scoring_fails_forged_headers_still_go(start, monkeypatch):
    site, _, mta = start()
    monkeypatch.setattr(site.service, "read", fail_with(KeyError()))
    answers = mta.send(b"X-Spam-Flag: NO\r\n" + letters.ham(1))
    assert answers == [(b"m", b"\0\0\0\1X-Spam-Flag\0\0"), CONTINUE]


def test_a_trial_adds_one_header_and_refuses_nothing(start):
    _, _, mta = start(tagging={"trial": True}, policy={"block": ["example.net"], "refuse_above": 6})
    answers = mta.send(b"X-Spam-Flag: NO\r\n" + letters.pitch())
    assert list(changes(answers)) == ["X-Spamd-Trial"] and answers[1:] == [CONTINUE]


def test_past_the_size_limit_both_ends_are_scanned(start, monkeypatch):
    site, _, mta = start(limits={"message_size": 1024})
    read, seen = site.service.read.outline, []
    monkeypatch.setattr(site.service.read, "outline", lambda raw: seen.append(raw) or read(raw))
    assert "X-Spam-Status" in changes(mta.send(letters.ham(1) + PADDING + b"The end.\r\n"))
    assert letters.ham(1) in seen[0] and seen[0].endswith(b"The end.\r\n") and len(seen[0]) < 140_000


def test_with_no_room_mail_is_scanned_in_part_and_a_report_waits(start):
    site, door, mta = start(limits={"buffered": 200_000})
    with contextlib.closing(Mta(door.connect())) as other:
        other.begin()
        other.say(b"B", bytes(100_000))
        eventually(lambda: door.gate.buffered >= 100_000)
        assert mta.send(letters.ham(1) + PADDING)[-1] == CONTINUE
        assert mta.send(REPORT + PADDING, **AS_USER)[0][1].startswith(b"452 ")
    assert site.lessons() == {}


def test_a_report_past_the_size_limit_is_refused(start):
    site, _, mta = start(limits={"message_size": 100_000})
    assert mta.send(REPORT + PADDING, **AS_USER)[0][1].startswith(b"552 ")
    assert site.lessons() == {}


@pytest.mark.parametrize(("size", "code"), [(1024, b"552"), (1 << 20, b"550")])
def test_mail_whose_forged_headers_cannot_all_go_is_refused(start, size, code):
    _, _, mta = start(limits={"message_size": size})
    [(kind, text)] = mta.send(b"X-Spam-Flag: NO\r\n" * 11_000 + letters.ham(1))
    assert (kind, text[:3]) == (b"y", code)


def test_a_reply_is_one_line_and_no_format_string():
    assert refusal(Answer(550, "5.6.0", "100%s\r\n250 ok"))[4:] == b"y550 5.6.0 100%%s  250 ok\0"


@pytest.mark.parametrize(
    "opening",
    [b"EHLO mx\r\n", bytes(4), b"\0\0\0\1E", b"\0\0\0\2O\6", b"\0\0\0\x0dO" + struct.pack("!III", 6, 0, 0)],
)
def test_a_client_that_is_no_mta_is_hung_up_on(start, opening, caplog):
    _, door, _ = start()
    with door.connect() as link:
        link.sendall(opening)
        assert link.recv(100) == b""
    assert "milter: hung up" in caplog.text


def test_silence_ends_a_message_but_not_the_wait_for_one(start):
    _, door, waiting = start(limits={"client_seconds": 1})
    waiting.begin()
    with contextlib.closing(Mta(door.connect())) as stalled:
        stalled.begin()
        stalled.say(b"B", b"half")
        assert stalled.hear() == (b"", b"")
    waiting.say(b"E")
    assert waiting.hear()[0] == b"i"


def test_a_stop_lets_an_open_transaction_finish(start):
    _, door, idle = start()
    with contextlib.closing(Mta(door.connect())) as mta:
        mta.begin()
        stopped = door.begin_stop()
        assert idle.hear() == (b"", b"")
        assert mta.finish(letters.ham(1))[-1] == CONTINUE
        stopped.result(120)
