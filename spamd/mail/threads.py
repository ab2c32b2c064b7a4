"""Which earlier mail a message says that it returns or answers."""

import re

from spamd.mail.excerpt import Excerpt
from spamd.mail.mime.fields import message_ids
from spamd.mail.mime.parts import Part

MAX_IDS = 4
_SEARCHED_BYTES = 32_000
_FIRST_PARTS = 8
_REPORT = re.compile(rb"multipart/report(?!.*feedback-report)", re.IGNORECASE)
_QUOTED_ID = re.compile(rb"message-id:[\s>]{0,20}+(?:<|&lt;)([^\s<>]{1,250}?)(?:>|&gt;)", re.IGNORECASE)
_PARENTS = re.compile(rb"\n(?i:in-reply-to|references):(.*)")


def returned_ids(raw: bytes, fields: dict[bytes, bytes], sender: str, parts: list[Part]) -> tuple[str, ...]:
    """The Message-IDs that a bounce quotes (RFC 3464, or in its text). Other mail has none."""
    if not (sender.startswith(("mailer-daemon", "postmaster")) or _is_report(fields) or not sender):
        return ()
    bodies = b"\n".join(part.head(raw, _SEARCHED_BYTES) for part in parts[:_FIRST_PARTS])
    found = dict.fromkeys(_QUOTED_ID.findall(bodies.replace(b"\0", b"")))
    return tuple(x.decode("utf-8", "replace") for x in found)[:MAX_IDS]


def _is_report(fields: dict[bytes, bytes]) -> bool:
    return _REPORT.match(fields.get(b"content-type", b""), 0, 1000) is not None


def parent_ids(excerpt: Excerpt) -> list[str]:
    """Those of In-Reply-To and References."""
    return [x for value in _PARENTS.findall(b"\n" + excerpt.headers) for x in message_ids(value)]
