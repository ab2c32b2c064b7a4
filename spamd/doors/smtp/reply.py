"""Replies: reading the next hop's, writing ours, and the table of what each failure is answered with."""

import functools
import re
import textwrap

import msgspec

from spamd.doors.listening.spool import Overflow
from spamd.doors.listening.stream import LineTooLong, Stream
from spamd.failures import ReportRefused, TemporaryFailure

MAX_LINE = 4096  # RFC 5321 4.5.3.1.5 says 512, and servers that quote a long address exceed it
MAX_LINES = 200
_LAST_LINE = ord(" ")
_LINE = re.compile(rb"([2-5][0-9][0-9])(?:([ -])([^\x00-\x08\x0a-\x1f\x7f]*))?\r?\n")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)")


class NextHopFailure(TemporaryFailure):
    """The next hop gave no usable answer. The text names no address, so it is safe to log."""


class Reply(msgspec.Struct, frozen=True, gc=False):
    code: int
    wire: bytes  # every line, each with its code and CRLF

    @property
    def ok(self) -> bool:
        return self.code < 300

    @property
    def lines(self) -> list[bytes]:
        return [line[4:] for line in self.wire.splitlines()]


def reply(code: int, *lines: str) -> Reply:
    r"""
    >>> reply(250, "mx", "DSN").wire
    b'250-mx\r\n250 DSN\r\n'
    """
    text = "".join(f"{code}-{line}\r\n" for line in lines[:-1]) + f"{code} {lines[-1]}\r\n"
    return Reply(code, text.encode("ascii", "replace"))


def prose(code: int, status: str, text: str) -> Reply:
    """Any text as a reply, wrapped well within the line limit and free of control characters."""
    lines = textwrap.wrap(re.sub(r"[^ -~]", " ", text), 400, break_on_hyphens=False) or [""]
    return reply(code, *(f"{status} {line}" for line in lines))


def reply_to_failure(error: Exception) -> Reply:
    """Only a report that can never teach is refused for good. The unexpected is always temporary."""
    if isinstance(error, ReportRefused):
        return prose(550, "5.6.0", str(error))
    if isinstance(error, NextHopFailure):
        return prose(451, "4.4.1", f"Next hop is unavailable: {error}")
    if isinstance(error, TemporaryFailure):
        return prose(451, "4.3.0", str(error))
    return reply(451, "4.3.0 Internal error")


async def read_replies(stream: Stream, count: int = 1) -> list[Reply]:
    """Each is fit to pass on: whole lines with one code and no control characters. A 421 is the last."""
    replies: list[Reply] = []
    earlier: list[bytes] = []
    while True:
        try:
            while not (text := stream.buffer and stream.take_line(MAX_LINE)):
                await stream.more()
        except LineTooLong:
            break
        line = _parse_line(text)
        if line is None or (earlier and (earlier[0][:3] != line.wire[:3] or len(earlier) >= MAX_LINES)):
            break
        if line.wire[3] != _LAST_LINE:
            earlier.append(line.wire)
            continue
        if earlier:
            line, earlier = Reply(line.code, b"".join([*earlier, line.wire])), []
        replies.append(line)
        if len(replies) == count or line.code == 421:
            return replies
    raise NextHopFailure("its reply is not SMTP")


@functools.lru_cache(maxsize=64)  # a next hop says the same few things
def _parse_line(line: bytes) -> Reply | None:
    match = _LINE.fullmatch(line) or _LINE.fullmatch(_CONTROL.sub(b"?", line))
    return match and Reply(int(match[1]), b"%b%b%b\r\n" % (match[1], match[2] or b" ", match[3] or b""))


OK = reply(250, "2.0.0 Ok")
SENDER_OK = reply(250, "2.1.0 Ok")
RECIPIENT_OK = reply(250, "2.1.5 Ok")
TOO_MANY_RECIPIENTS = reply(452, "4.5.3 Too many recipients")
ONE_RECIPIENT = reply(452, "4.5.3 One recipient per transaction, as the next hop speaks LMTP")
NEEDS_SMTPUTF8 = reply(451, "4.6.7 The next hop lacks SMTPUTF8, which this address needs")
CHANGED_ITS_MIND = reply(451, "4.4.1 The next hop no longer takes a recipient that it had accepted")
LOOP = reply(451, "4.4.6 Mail loop: the next hop hands this mail back to spamd")
SPAM = reply(550, "5.7.1 Refused as spam")
OVERFLOWS = {
    Overflow.TOO_LARGE: reply(552, f"5.3.4 {Overflow.TOO_LARGE.value}"),
    Overflow.NO_ROOM: reply(452, f"4.3.1 {Overflow.NO_ROOM.value}"),
}
