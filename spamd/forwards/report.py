"""A report, read once into a value. Reading needs no remembered mail."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from spamd.forwards.contents import MAX_SEARCHED_BYTES, read_contents
from spamd.forwards.head import ReportHead, read_head
from spamd.forwards.quotes import Quote, find_quotes
from spamd.likeness.letters import squeeze
from spamd.likeness.overlap import ENOUGH_TEXT, squeeze_prose
from spamd.mail.attachments.merging import findings_in, with_files
from spamd.mail.excerpt import Excerpt
from spamd.mail.mime.fields import message_ids
from spamd.mail.reader import MAX_TEXT_BYTES

MAX_ATTACHED = 100
MAX_DEPTH = 3  # forwards of forwards

_SPAM_ID = re.compile(r"(?i:x-spam-id):\s{0,9}([0-9a-f]{32})")
_PARENT_FIELDS = (b"x-forwarded-message-id", b"in-reply-to", b"references")
_MAX_FORM_BYTES = 8000  # of each form of the text after the first


@dataclass(frozen=True, slots=True)
class InlineForward:
    """What a message's own text and fields say about the message that it may quote."""

    sender: str
    subject: bytes  # squeezed
    text: str  # in lower case
    letters: bytes  # every form of the text, squeezed
    page: str  # its HTML in lower case
    quotes: tuple[Quote, ...]  # from the outside in
    parent_ids: tuple[str, ...]  # Message-IDs
    spam_ids: tuple[str, ...]  # quoted in the text
    digests: frozenset[str]  # of its files


@dataclass(frozen=True, slots=True)
class Report:
    """A report, or a message attached to one, which may be a forward in its turn."""

    excerpt: Excerpt  # of this message itself
    spam_id: str | None
    is_redirect: bool = False
    is_marked: bool = False  # as a forward, by its header fields
    inline: InlineForward | None = None
    quoted: Excerpt | None = None  # its outermost quotation as a message, if that has enough text
    attached: tuple["Report", ...] = ()
    is_overfull: bool = False  # it has more attachments than are read, so none is

    @property
    def quote(self) -> Quote | None:
        return self.inline.quotes[0] if self.inline and self.inline.quotes else None


def read_report(head: ReportHead, read: Callable[[bytes], Excerpt]) -> Report:
    if head.is_redirect:
        return Report(read(head.as_received()), head.spam_id, is_redirect=True)
    return _ReportReader(read).message(head, MAX_SEARCHED_BYTES, 0)


class _ReportReader:
    """All levels of a report share MAX_ATTACHED."""

    def __init__(self, read: Callable[[bytes], Excerpt]) -> None:
        self._read = read
        self._attached_left = MAX_ATTACHED

    def message(self, head: ReportHead, budget: int, depth: int) -> Report:
        excerpt = self._read(head.raw)
        if depth > MAX_DEPTH:
            return Report(excerpt, head.spam_id)
        contents = read_contents(head, budget)
        count = len(contents.attached)
        if count > self._attached_left or (count and depth == 0 and not contents.is_complete):
            return Report(excerpt, head.spam_id, is_overfull=True)
        self._attached_left -= count
        attached = tuple(
            self.message(read_head(raw), MAX_SEARCHED_BYTES // 8 // count, depth + 1)
            for raw in contents.attached
        )
        quotes = find_quotes(contents.texts, contents.subject, excerpt.sender_name, excerpt.sender)
        text = "\n".join(contents.texts)
        inline = InlineForward(
            sender=excerpt.sender,
            subject=squeeze(contents.subject),
            text=text.lower(),
            letters=_letters(contents.texts, attached),
            page=contents.page.decode("utf-8", "ignore"),
            quotes=quotes,
            # The last id is that of what was forwarded. The rest of References is its thread.
            parent_ids=tuple(id for x in _PARENT_FIELDS for id in message_ids(head.fields.get(x, b""))[-1:]),
            spam_ids=tuple(_SPAM_ID.findall(text)[:3]),
            digests=frozenset(excerpt.digests),
        )
        return Report(
            excerpt,
            head.spam_id,
            is_marked=head.provenance.is_forward,
            inline=inline if contents.texts else None,
            quoted=self._as_message(quotes[0], excerpt) if quotes else None,
            attached=attached,
        )

    def _as_message(self, quote: Quote, forward: Excerpt) -> Excerpt | None:
        """With the files that the forward took along."""
        found = findings_in(forward)
        if len(squeeze("".join((quote.text, *forward.texts[1:])))) < ENOUGH_TEXT:
            return None
        sender = quote.sender if quote.sender != forward.sender else ""
        raw = f"From: <{sender}>\nSubject: {quote.subject}\n\n{quote.text}".encode()
        quoted = msgspec.structs.replace(self._read(raw), headers=b"", parts=())
        return with_files(quoted, found, MAX_TEXT_BYTES) if found else quoted


def _letters(texts: list[str], attached: tuple[Report, ...]) -> bytes:
    """With the text of attached messages, which the excerpt of the original that carried them has too."""
    forms = dict.fromkeys([*map(squeeze_prose, texts[:1]), *map(squeeze, texts), *map(squeeze_prose, texts)])
    first, *others = [*forms][:3] or [b""]
    others.append(squeeze("".join(each.excerpt.body_text for each in attached[:2])))
    return b" ".join([first, *(form[:_MAX_FORM_BYTES] for form in others)])
