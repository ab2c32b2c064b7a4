"""Requests byte by byte: Exim's, and those that no good client sends."""

import re
import socket
import zlib

import pytest

from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER

HAM = letters.ham(1).replace(b"\r\n", b"\n")
FROM_LINE = b"From sender@example.net Mon Jan  4 09:00:00 2027\n"
FOR_COLLEAGUE = f"X-Envelope-To: {COLLEAGUE}\n".encode()
EXIM = b"REPORT SPAMC/1.2"


def ask(door, data, done=True):
    with door.connect() as link, link.makefile("rb") as answer:
        link.sendall(data)
        if done:
            link.shutdown(socket.SHUT_WR)
        return answer.read()


def request(first, raw, *fields):
    return b"\r\n".join([first, *fields, b"Content-length: %d" % len(raw), b"", raw])


def test_exim_gets_the_one_layout_that_it_can_read(start):
    answer = ask(start()[1], request(EXIM, HAM, b"User: nobody"))
    assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: False ; -?\d+\.\d\d / 5.0\r\n\r\nX-Spam", answer)


@pytest.mark.parametrize(
    ("first", "top", "owners"),
    [
        (EXIM, FROM_LINE + FOR_COLLEAGUE, (COLLEAGUE,)),
        (
            EXIM,
            FROM_LINE + b"X-Envelope-From: <a@b>\nX-Envelope-To: a@c, b@c\n" + FOR_COLLEAGUE,
            ("a@c", "b@c"),
        ),
        (EXIM, FROM_LINE + b'X-Envelope-To: "a,,user@example.com,,b"@c\n', ("a,,user@example.com,,b@c",)),
        (EXIM, FROM_LINE + b"Received: by mx\n" + FOR_COLLEAGUE, (USER,)),
        (EXIM, FOR_COLLEAGUE, (USER,)),
        (b"REPORT SPAMC/1.5", FROM_LINE + FOR_COLLEAGUE, (USER,)),
    ],
)
def test_only_the_envelope_that_exim_wrote_names_recipients(start, monkeypatch, first, top, owners):
    site, door = start()
    scans = []
    monkeypatch.setattr(site.service, "remember", scans.append)
    ask(door, request(first, top + HAM, b"User: user"))
    assert [scan.users for scan in scans] == [owners]


def test_with_no_length_the_message_runs_to_the_end(start):
    assert ask(start()[1], b"PROCESS SPAMC/1.0\nuser: user\n\n" + HAM).endswith(HAM)


def test_a_client_need_not_close_its_side(start):
    _, door = start()
    assert ask(door, request(b"PROCESS SPAMC/1.5", HAM), done=False).endswith(HAM)
    assert ask(door, b"PING SPAMC/1.5\r\n\r\n", done=False) == b"SPAMD/1.5 0 PONG\r\n"


ZLIB = b"Compress: zlib"
BAD = {
    "another protocol": (b"EHLO mx\r\n", 76),
    "unknown command": (request(b"LEARN SPAMC/1.5", HAM), 76),
    "endless line": (b"CHECK SPAMC/1.5\r\nUser: " + b"x" * 100_000 + b"\r\n", 76),
    "endless header": (b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 1000, 76),
    "negative length": (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
    "huge length": (b"CHECK SPAMC/1.5\r\nContent-length: 999999999999\r\n\r\n", 65),
    "cut short": (request(b"TELL SPAMC/1.5", HAM, b"Message-class: ham", b"Set: local")[:-9], 76),
    "too large": (b"CHECK SPAMC/1.5\r\n\r\n" + bytes(3 << 20), 65),
    "other compression": (request(b"CHECK SPAMC/1.5", HAM, b"Compress: xz"), 76),
    "not compressed": (request(b"CHECK SPAMC/1.5", HAM, ZLIB), 65),
    "compressed and cut": (request(b"CHECK SPAMC/1.5", zlib.compress(HAM)[:-9], ZLIB), 65),
    "compressed and more": (request(b"CHECK SPAMC/1.5", zlib.compress(HAM) + b"more", ZLIB), 65),
    "inflates too far": (request(b"CHECK SPAMC/1.5", zlib.compress(bytes(20 << 20)), ZLIB), 65),
    "no label": (request(b"TELL SPAMC/1.5", HAM, b"Set: local"), 65),
    "set and remove": (request(b"TELL SPAMC/1.5", HAM, b"Set: local", b"Remove: local"), 76),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_request_gets_one_line_and_teaches_nothing(start, case):
    site, door = start(limits={"message_size": 2 << 20})
    data, code = BAD[case]
    assert re.fullmatch(rb"SPAMD/1.0 %d [ -~]+\r\n" % code, ask(door, data))
    assert site.lessons() == {"spam": 1}


def test_strangers_and_silent_clients_are_sent_away(start):
    assert b" 75 Your address is not" in ask(start(networks=["192.0.2.0/24"])[1], b"", done=False)
    assert b" 75 Timed out" in ask(start(limits={"client_seconds": 0.1})[1], b"CHECK", done=False)


def test_when_scoring_fails_the_message_comes_back_without_forged_headers(start, monkeypatch):
    site, door = start()
    monkeypatch.setattr(site.service, "read", None)
    answer = ask(door, request(b"PROCESS SPAMC/1.5", b"X-Spam-Flag: NO\n" + HAM))
    assert answer.endswith(b"Spam: False ; 0.00 / 5.0\r\n\r\n" + HAM)
