"""What a report holds: its own text, the ids that it names, and the messages attached to it."""

import re
from functools import cached_property

from spamd.mail.body import shown_parts, source_of
from spamd.mail.edits import spam_id_of
from spamd.mail.html.page import read_html
from spamd.mail.mime.fields import (
    find_body,
    first_values,
    message_ids,
    message_start,
    name_and_address,
    unfolded_lines,
)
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
_SPAM_ID = re.compile(r"(?i:x-spam-id):\s{0,9}([0-9a-f]{32})")
# Mail clients mark these in their HTML; in text, the same is said by a "-- " line.
_SIGNATURE_TAG = re.compile(rb"<[a-z]{1,9} [^<>]{0,200}?(?:class|id)=[\"']?[\w -]{0,40}[sS]ignature")
_SIGNATURE_LINE = b"<br>-- <br>"


class Forward:
    """A report, or a message attached to one, which may be a forward in its turn."""

    def __init__(self, raw: bytes, budget: int = MAX_SEARCHED_BYTES) -> None:
        self.raw = raw
        self._start = message_start(raw)
        end, self._body_start = find_body(raw, self._start)
        self._lines = unfolded_lines(raw, self._start, end)
        self._fields = first_values(self._lines)
        self._budget = budget
        self.sender = name_and_address(self._fields.get(b"from", b""))
        self.spam_id = spam_id_of(raw)

    @property
    def is_redirect(self) -> bool:
        return b"resent-from" in self._fields or b"resent-to" in self._fields

    @property
    def was_scanned(self) -> bool:
        return self.spam_id is not None

    def as_received(self) -> bytes:
        """A redirect without the trace of its second journey."""
        resent = next((at for at, line in enumerate(self._lines) if line[:7].lower() == b"resent-"), 0)
        ours = next((at for at, line in enumerate(self._lines) if line[:6].lower() == b"x-spam"), resent)
        # Some programs put the Resent fields last. Then only the topmost hop is known to be new.
        is_last = any(line[:5].lower() == b"from:" for line in self._lines[:resent])
        new = ours if ours < resent or not is_last else 1
        kept = [line for line in self._lines[:new] if not line.lower().startswith((b"received:", b"dkim-"))]
        return b"\n".join([*kept, *self._lines[new:], b"", self.raw[self._body_start :]])

    @cached_property
    def subject(self) -> str:
        return read_subject(self._fields.get(b"subject", b""), (), self._parts[0].charset, set())

    @cached_property
    def parent_ids(self) -> list[str]:
        """The Message-ID of what was forwarded. The rest of References is its thread."""
        names = (b"x-forwarded-message-id", b"in-reply-to", b"references")
        return [id for name in names for id in message_ids(self._fields.get(name, b""))[-1:]]

    @cached_property
    def quoted_spam_ids(self) -> list[str]:
        return _SPAM_ID.findall("\n".join(self.texts))[:3]

    @cached_property
    def texts(self) -> list[str]:
        """Its own text, as shown and then as plain text, if it comes in both forms."""
        own = [
            part
            for part in self._parts
            if not part.is_attachment and not any(part is other for other in self._enclosures)
        ]
        forms = [parts for parts in shown_parts(own) if parts] if own else []
        joined = (b"\n".join(self._text(part, len(parts)) for part in parts[:4]) for parts in forms)
        texts = [text.decode("utf-8", "ignore") for text in joined]
        return texts + [text for wrapper in self._wrappers for text in wrapper.texts[:1]]

    @cached_property
    def links(self) -> bytes:
        """Its HTML in lower case, in which the targets of links can be looked for."""
        pages = [part for part in self._parts if part.type == b"text/html"][:1]
        return b"".join(part.content(self.raw, 1 << 17) for part in pages).lower()

    @property
    def is_complete(self) -> bool:
        """False if it has more parts than are read."""
        return self._split[1]

    @cached_property
    def attached(self) -> list[bytes]:
        """The messages attached to it, without those attached to them."""
        share = MAX_ATTACHED_BYTES // max(len(self._enclosures), 1)
        found = [message for wrapper in self._wrappers for message in wrapper.attached]
        for part in self._enclosures:
            head = part.head(self.raw, 64)
            if head.startswith(_MSG):
                from spamd.forwards.outlook.msg import msg_to_message

                found.append(msg_to_message(part.head(self.raw, max(share, 1 << 20))))
            elif not head.startswith(_TNEF):
                found.append(part.content(self.raw, share).lstrip(b"\r\n"))
        return [message for message in found if message]

    @cached_property
    def _split(self) -> tuple[list[Part], bool]:
        return split(self.raw, describe(self._fields), self._body_start, False, self._budget)

    @property
    def _parts(self) -> list[Part]:
        return self._split[0]

    @cached_property
    def _enclosures(self) -> list[Part]:
        return [
            part
            for part in self._parts
            if not part.boundary and _holds_message(part, part.head(self.raw, 3000))
        ]

    @cached_property
    def _wrappers(self) -> list["Forward"]:
        """A winmail.dat holds the text and the attachments of the very message that it is part of."""
        parts = [part for part in self._enclosures if part.head(self.raw, 64).startswith(_TNEF)]
        if not parts or self._budget < MAX_SEARCHED_BYTES // 16:
            return []
        from spamd.forwards.outlook.tnef import tnef_to_message

        return [Forward(tnef_to_message(parts[0].head(self.raw, MAX_ATTACHED_BYTES)), self._budget // 4)]

    def _text(self, part: Part, share: int) -> bytes:
        source = source_of(self.raw, part, share, set())
        if part.type != b"text/html":
            return plain_text(source, MAX_TEXT_BYTES // share, set())
        return read_html(
            _with_signature_lines(source), MAX_TEXT_BYTES // share, set(), share, whole=True
        ).text


def _holds_message(part: Part, head: bytes) -> bool:
    if head.startswith((_MSG, _TNEF)):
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
