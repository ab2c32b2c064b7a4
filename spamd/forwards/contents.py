"""A report taken apart: its own text, and the messages attached to it in any format."""

import re
from dataclasses import dataclass

from spamd.forwards.head import ReportHead, read_head
from spamd.forwards.outlook.msg import msg_to_message
from spamd.forwards.outlook.tnef import tnef_to_message
from spamd.mail.body import shown_parts, source_of
from spamd.mail.html.page import read_html
from spamd.mail.mime.fields import find_body, message_start
from spamd.mail.mime.parts import Part, describe, split
from spamd.mail.subjects import read_subject
from spamd.mail.text.visible import plain_text

MAX_TEXT_BYTES = 24_000
MAX_SEARCHED_BYTES = 10 << 20
MAX_ATTACHED_BYTES = 8 << 20  # decoded, shared by the attached messages

_MSG, _TNEF = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"\x78\x9f\x3e\x22"
_MAIL_FIELD = re.compile(
    rb"(?im)^(received|return-path|delivered-to|message-id|mime-version|content-type|from|subject|date):"
)
# Mail clients mark these in their HTML; in text, the same is said by a "-- " line.
_SIGNATURE_TAG = re.compile(rb"<[a-z]{1,9} [^<>]{0,200}?(?:class|id)=[\"']?[\w -]{0,40}[sS]ignature")
_SIGNATURE_LINE = b"<br>-- <br>"


@dataclass(frozen=True, slots=True)
class ReportContents:
    subject: str
    texts: list[str]  # as shown and then as plain text, if it comes in both forms
    page: bytes  # its HTML in lower case
    attached: list[bytes]  # messages, without those attached to them
    is_complete: bool  # False if it has more parts than are read


def read_contents(head: ReportHead, budget: int) -> ReportContents:
    """`budget` is the number of bytes that may be searched for boundaries."""
    raw = head.raw
    parts, is_complete = split(raw, describe(head.fields), head.body_start, False, budget)
    own, enclosures, winmails = [], [], []
    for part in parts:
        start = b"" if part.boundary else part.head(raw, 3000)
        if start.startswith(_TNEF):
            winmails.append(part)
        elif not part.boundary and _holds_message(part, start):
            enclosures.append(part)
        elif not part.is_attachment:
            own.append(part)
    texts = [_text(raw, form) for form in shown_parts(own) if form]
    attached = [_message(raw, part, MAX_ATTACHED_BYTES // len(enclosures)) for part in enclosures]
    # A winmail.dat holds the text and the attachments of the very message that it is part of.
    if winmails and budget >= MAX_SEARCHED_BYTES // 16:
        unpacked = tnef_to_message(winmails[0].head(raw, MAX_ATTACHED_BYTES))
        inner = read_contents(read_head(unpacked), budget // 4)
        texts, attached = texts + inner.texts[:1], inner.attached + attached
    pages = [part for part in parts if part.type == b"text/html"]
    return ReportContents(
        subject=read_subject(head.fields.get(b"subject", b""), (), parts[0].charset, set()),
        texts=texts,
        page=pages[0].content(raw, 1 << 17).lower() if pages else b"",
        attached=[message for message in attached if message],
        is_complete=is_complete,
    )


def _message(raw: bytes, part: Part, limit: int) -> bytes:
    if part.head(raw, 64).startswith(_MSG):
        return msg_to_message(part.head(raw, max(limit, 1 << 20)))
    return part.content(raw, limit).lstrip(b"\r\n")


def _text(raw: bytes, parts: list[Part]) -> str:
    share, texts = len(parts), []
    for part in parts[:4]:
        source, limit = source_of(raw, part, share, set()), MAX_TEXT_BYTES // share
        if part.type == b"text/html":
            texts.append(read_html(_with_signature_lines(source), limit, set(), share, whole=True).text)
        else:
            texts.append(plain_text(source, limit, set()))
    return b"\n".join(texts).decode("utf-8", "ignore")


def _holds_message(part: Part, head: bytes) -> bool:
    if head.startswith(_MSG):
        return True
    if part.type == b"text/rfc822-headers":
        return False
    head = head.lstrip(b"\r\n")
    start = message_start(head)
    names = {name.lower() for name in _MAIL_FIELD.findall(head, start, find_body(head, start)[0])}
    if part.type in (b"message/rfc822", b"message/global") or part.name.lower().endswith(b".eml"):
        return bool(names) or len(head) > 2000
    if part.type.startswith(b"text/") and not (part.name or part.is_attachment):
        return {b"received", b"message-id", b"from"} <= names  # pasted source, rather than quoted fields
    return len(names) >= 2 or b"received" in names


def _with_signature_lines(source: bytes) -> bytes:
    if b'type="cite"' in source:
        quote, end, rest = source.rpartition(b"</blockquote>")
        source = quote + end + _SIGNATURE_LINE + rest if end else source
    if b"ignature" in source:
        tail = source[-20_000:]
        source = source[:-20_000] + _SIGNATURE_TAG.sub(lambda tag: _SIGNATURE_LINE + tag[0], tail, 5)
    return source
