"""Replies: reading the next hop's, and writing ours."""

import functools
import re
import textwrap
from collections.abc import Sequence

import msgspec

from spamd.doors.listening.answers import Answer
from spamd.doors.listening.stream import LineTooLong, Stream
from spamd.failures import TemporaryFailure

MAX_LINE = 4096  # RFC 5321 4.5.3.1.5 says 512, and servers that quote a long address exceed it
MAX_LINES = 200
_LAST_LINE = ord(" ")
_LINE = re.compile(rb"([2-5][0-9][0-9])(?:([ -])([^\x00-\x08\x0a-\x1f\x7f]*))?\r?\n")
_QUEUED_AS = re.compile(rb" (?:queued as |id=)([\w.-]{1,64})")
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
    def queued_as(self) -> str:
        """The queue id in Postfix's or Exim's answer to the final dot."""
        found = _QUEUED_AS.search(self.wire) if self.ok else None
        return found[1].decode() if found else ""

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


def prose(answer: Answer) -> Reply:
    """Any text as a reply, wrapped well within the line limit and free of control characters."""
    lines = textwrap.wrap(re.sub(r"[^ -~]", " ", answer.text), 400, break_on_hyphens=False) or [""]
    return reply(answer.code, *(f"{answer.status} {line}" for line in lines))


def unavailable(cause: str) -> Reply:
    return prose(Answer(451, "4.4.1", f"Next hop is unavailable: {cause}"))


def one_for_all(results: Sequence[Reply]) -> Reply:
    """One reply for several recipients. A success only if all have the mail, and a retry if any needs it."""
    failures = [result for result in results if not result.ok]
    if not failures:
        return results[0]
    failure = min(failures, key=lambda result: result.code)
    if len(failures) == len(results):
        return failure
    said = b" ".join(failure.lines).decode("latin-1")
    text = f"Delivered to {len(results) - len(failures)} of {len(results)} recipients. For another: {said}"
    return prose(Answer(failure.code, f"{failure.code // 100}.0.0", text))


async def read_replies(stream: Stream, count: int = 1) -> list[Reply]:
    """Each is fit to pass on: whole lines with one code and no control characters. A 421 is the last."""
    replies: list[Reply] = []
    earlier: list[bytes] = []
    while True:
        try:
            while not stream.buffer or not (text := stream.take_line(MAX_LINE)):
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
