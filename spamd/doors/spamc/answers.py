"""Answers, laid out as SpamAssassin's are: Exim and spamc read them with sscanf."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from spamd.doors.spamc.request import Request
from spamd.mail.edits.splicing import splice
from spamd.service.service import Scan

Pieces = Iterable[bytes | memoryview]

OK = b"SPAMD/1.1 0 EX_OK\r\n"
PONG = b"SPAMD/1.5 0 PONG\r\n"
_BODY_FOLLOWS = re.compile(rb"\r\n\r\n|\n\n")


def failure(code: int, text: str) -> bytes:
    """No empty line follows: spamc ignores the code, and takes a whole answer for a success."""
    return f"SPAMD/1.0 {code} {re.sub('[^ -~]', ' ', text[:400])}\r\n".encode()


def verdict(request: Request, raw: bytes, scan: Scan, threshold: float) -> Pieces:
    is_spam = bool(scan.verdict and scan.verdict.is_spam)
    score = scan.verdict.score if scan.verdict else min(0.0, threshold - 1)
    # Exim compares the two numbers itself, so the score has every digit that the verdict rests on.
    head = f"Spam: {is_spam} ; {score:.2f} / {threshold}\r\n\r\n".encode()
    body = BODIES[request.verb]  # made twice, as an edited message is never held whole
    # Exim asks in version 1.2, and cannot read an answer that has both fields.
    if request.verb != "CHECK" and (request.version >= (1, 3) or request.verb in ("PROCESS", "HEADERS")):
        head = b"Content-length: %d\r\n%b" % (sum(map(len, body(raw, scan))), head)
    return chain([OK + head], body(raw, scan))


def _processed(raw: bytes, scan: Scan) -> Pieces:
    return splice(raw, scan.edits)


def _headers(raw: bytes, scan: Scan) -> Pieces:
    """Up to the very byte from which spamc appends its own copy of the body."""
    blank = _BODY_FOLLOWS.search(raw)
    return splice(raw, scan.edits, blank.end() if blank else None)


def _symbols(raw: bytes, scan: Scan) -> Pieces:
    words = (scan.verdict.label, scan.verdict.reason) if scan.verdict else ("unscored",)
    return [",".join(f"SPAMD_{word.upper().replace('-', '_')}" for word in words).encode()]


def _report(raw: bytes, scan: Scan) -> Pieces:
    """Our header fields, for Exim to add. It holds no text from the mail, and is never empty."""
    fields = [*scan.edits.add, ("X-Spam-Refuse", "YES")] if scan.refuse else scan.edits.add
    return ["".join(f"{name}: {value}\n" for name, value in fields).encode() or b"Scoring failed\n"]


def _report_if_spam(raw: bytes, scan: Scan) -> Pieces:
    return _report(raw, scan) if scan.verdict and scan.verdict.is_spam else []


BODIES: dict[str, Callable[[bytes, Scan], Pieces]] = {
    "CHECK": lambda raw, scan: [],
    "SYMBOLS": _symbols,
    "REPORT": _report,
    "REPORT_IFSPAM": _report_if_spam,
    "PROCESS": _processed,
    "HEADERS": _headers,
}
