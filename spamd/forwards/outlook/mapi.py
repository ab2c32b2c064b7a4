"""An Outlook message, which is a set of MAPI properties, written out as an ordinary one."""

import hashlib
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from spamd.mail.mime.fields import find_body, unfolded_lines
from spamd.mail.text.charsets import label_in, to_utf8

# Property ids and types, from [MS-OXPROPS] and [MS-OXCDATA].
SUBJECT, TRANSPORT_HEADERS, BODY, HTML, MESSAGE_ID = 0x0037, 0x007D, 0x1000, 0x1013, 0x1035
SENDER_NAME, SENDER_ADDRESS, SENDER_SMTP_ADDRESS = 0x0C1A, 0x0C1F, 0x5D01
ATTACHED_DATA, SHORT_FILE_NAME, FILE_NAME = 0x3701, 0x3704, 0x3707
OBJECT, STRING, UNICODE, BINARY = 0x000D, 0x001E, 0x001F, 0x0102

TEXTS = frozenset(
    {SUBJECT, TRANSPORT_HEADERS, BODY, HTML, MESSAGE_ID, SENDER_NAME, SENDER_ADDRESS, SENDER_SMTP_ADDRESS}
    | {SHORT_FILE_NAME, FILE_NAME}
)
MAX_TEXT_BYTES = 1 << 17
MAX_DEPTH = 3
MAX_ATTACHMENTS = 100

_OF_THE_OLD_BODY = re.compile(rb"(?i)content-(?:type|transfer-encoding)\s*:|[^:]*+$")


@dataclass(slots=True)
class Item:
    """A message or one of its attachments."""

    texts: dict[int, bytes] = field(default_factory=dict)  # UTF-8, by property id
    attachments: list["Item"] = field(default_factory=list)
    content: bytes = b""  # of an attachment that may be a message

    def set_text(self, property_id: int, kind: int, value: bytes) -> None:
        charset = b"utf-16le" if kind == UNICODE else label_in(value) if property_id == HTML else b""
        self.texts[property_id] = to_utf8(value, charset).replace(b"\0", b"")

    def line(self, *property_ids: int) -> bytes:
        """The first of these properties that is set, on one line."""
        return b" ".join(next(filter(None, map(self.texts.get, property_ids)), b"")[:900].split())


def as_message(item: Item) -> bytes:
    """Empty if it has nothing that a message has."""
    headers = _headers(item)
    kind, body = (
        (b"html", item.texts[HTML]) if item.texts.get(HTML) else (b"plain", item.texts.get(BODY, b""))
    )
    if not (headers or body or item.attachments):
        return b""
    parts = [b"Content-Type: text/%b; charset=utf-8\n\n%b" % (kind, body)]
    for attachment in item.attachments:
        name = quote(attachment.line(FILE_NAME, SHORT_FILE_NAME)).encode()
        parts.append(
            b"Content-Type: application/octet-stream; name*=utf-8''%b\n\n%b" % (name, attachment.content)
        )
    if len(parts) == 1:
        return headers + parts[0]
    # No content can hold a digest of itself, so none can pass for a delimiter.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest().encode()
    top = b"Content-Type: multipart/mixed; boundary=%b\n" % boundary
    return headers + (b"\n--%b\n" % boundary).join([top, *parts]) + b"\n--%b--\n" % boundary


def _headers(item: Item) -> bytes:
    block = item.texts.get(TRANSPORT_HEADERS, b"").strip()
    if block.startswith(b"Microsoft Mail Internet Headers"):
        block = block.partition(b"\n")[2]
    lines = unfolded_lines(block, 0, find_body(block, 0)[0])
    lines = [line for line in lines if not _OF_THE_OLD_BODY.match(line)]
    if not lines:
        address, name = (
            item.line(SENDER_SMTP_ADDRESS, SENDER_ADDRESS),
            item.line(SENDER_NAME).replace(b'"', b""),
        )
        sender = b'"%b" <%b>' % (name, address) if address else b""
        known = {b"From": sender, b"Subject": item.line(SUBJECT), b"Message-ID": item.line(MESSAGE_ID)}
        lines = [b"%b: %b" % pair for pair in known.items() if pair[1]]
    return b"".join(line + b"\n" for line in lines)
