"""Clients for measuring the doors. Each sends messages as a mail server would, and checks the answers."""

import re
import socket
import struct
from collections.abc import Iterable
from typing import BinaryIO

SENDER, USER = b"sender@example.net", b"user@example.com"
_FIELD = re.compile(rb"^([!-9;-~]+):([^\n]*(?:\n[ \t][^\n]*)*)", re.MULTILINE)


def send_milter(port: int, raws: Iterable[bytes]) -> None:
    """One connection, with the packets that Postfix sends and in its writes."""
    with _connect(port) as link, link.makefile("rb") as answers:
        link.sendall(_packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF)))
        _milter_answer(answers, b"O")
        link.sendall(_packet(b"C", b"mail.example.net\x004\0\x19192.0.2.1\0") + _packet(b"H", b"mail\0"))
        for raw in raws:
            link.sendall(_packet(b"D", b"Mj\0mx.example.com\0") + _packet(b"M", b"<%b>\0" % SENDER))
            _milter_answer(answers, b"c")
            link.sendall(_packet(b"R", b"<%b>\0" % USER) + _milter_content(raw))
            _milter_answer(answers, b"c")
            link.sendall(_packet(b"A"))
        link.sendall(_packet(b"Q"))


def send_spamc(port: int, raws: Iterable[bytes], verb: bytes = b"PROCESS") -> None:
    """A connection for each message, as the protocol has it."""
    for raw in raws:
        with _connect(port) as link, link.makefile("rb") as answer:
            link.sendall(
                b"%b SPAMC/1.5\r\nUser: %b\r\nContent-length: %d\r\n\r\n%b" % (verb, USER, len(raw), raw)
            )
            link.shutdown(socket.SHUT_WR)
            _expect(answer.read(), b"SPAMD/1.1 0 EX_OK")


def send_lmtp(port: int, raws: Iterable[bytes]) -> None:
    """One connection, pipelined."""
    with _connect(port) as link, link.makefile("rb") as replies:
        _lmtp_reply(replies, b"220")
        link.sendall(b"LHLO mx.example.com\r\n")
        _lmtp_reply(replies, b"250")
        for raw in raws:
            link.sendall(b"MAIL FROM:<%b>\r\nRCPT TO:<%b>\r\nDATA\r\n" % (SENDER, USER))
            for code in (b"250", b"250", b"354"):
                _lmtp_reply(replies, code)
            lines = (b"." * line.startswith(b".") + line + b"\r\n" for line in raw.splitlines())
            link.sendall(b"".join(lines) + b".\r\n")
            _lmtp_reply(replies, b"250")
        link.sendall(b"QUIT\r\n")


def _connect(port: int) -> socket.socket:
    link = socket.create_connection(("127.0.0.1", port), timeout=100)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


def _expect(answer: bytes, start: bytes) -> None:
    if not answer.startswith(start):
        raise RuntimeError(f"expected {start!r}, but the door said {answer[:200]!r}")


def _packet(command: bytes, payload: bytes = b"") -> bytes:
    return struct.pack("!I", len(payload) + 1) + command + payload


def _milter_content(raw: bytes) -> bytes:
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    body = body.replace(b"\n", b"\r\n")
    events = [(b"L", b"%b\0%b\0" % field) for field in _FIELD.findall(head)]
    events += [(b"B", body[start : start + 65535]) for start in range(0, len(body), 65535)]
    return b"".join(
        _packet(b"D", event[0] + b"i\0A1B2C3\0") + _packet(*event) for event in [*events, (b"E", b"")]
    )


def _milter_answer(answers: BinaryIO, expected: bytes) -> None:
    """Skips header changes."""
    while (answer := answers.read(int.from_bytes(answers.read(4))))[:1] in (b"i", b"m"):
        pass
    _expect(answer, expected)


def _lmtp_reply(replies: BinaryIO, code: bytes) -> None:
    while (line := replies.readline())[3:4] == b"-":
        pass
    _expect(line, code)
