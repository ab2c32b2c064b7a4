"""From a report to the remembered messages that it is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamd.failures import ReportRefused
from spamd.forwards.forward import MAX_SEARCHED_BYTES, Forward
from spamd.forwards.quotes import ENOUGH_TEXT, Quote, find_quote
from spamd.forwards.resemblance import ForwardedText, is_same_message
from spamd.likeness.identity import identity
from spamd.likeness.letters import squeeze
from spamd.likeness.sketch import FIRST_TEXT_ANCHOR, MESSAGE_ID, SENDER, SUBJECT, WHOLE_TEXT, sketch
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.provenance import read_provenance

MAX_ATTACHED = 100
MAX_DEPTH = 3  # forwards of forwards

_CANDIDATES = 40
_TABLE_BITS = 20
_ROWS_AT_ONCE = 4096


class Searchable(Protocol):
    """The remembered mail of one reporter, and of nobody else."""

    def sketches(self) -> tuple[NDArray[np.bytes_], NDArray[np.uint32]]: ...

    def excerpts(self, ids: Sequence[str]) -> dict[str, Excerpt]: ...


@dataclass(frozen=True, slots=True)
class Original:
    excerpt: Excerpt
    id: str | None  # None if it is not remembered


def find_originals(raw: bytes, mailbox: Searchable, read: Callable[[bytes], Excerpt]) -> list[Original]:
    """Each once; empty if the report holds nothing usable. Raises ReportRefused if it holds too much."""
    report, index = Forward(raw), _Index(mailbox)
    if report.is_redirect:
        return _usable([index.whole(read(report.as_received()), report.spam_id)])
    if report.was_scanned and (original := index.whole(read(raw), report.spam_id)).id:
        return [original]  # passed on by a Sieve rule, which adds no Resent fields
    originals = _Unwrapping(index, read, report.sender[1]).inside(report, 0)
    return list({original.id or identity(original.excerpt): original for original in originals}.values())


def find_original(excerpt: Excerpt, spam_id: str | None, mailbox: Searchable) -> Original:
    """For a message that is handed over whole."""
    return _Index(mailbox).whole(excerpt, spam_id)


class _Unwrapping:
    """Works inwards, and stops at the outermost message that is remembered or is no forward."""

    def __init__(self, index: "_Index", read: Callable[[bytes], Excerpt], reporter: str) -> None:
        self._index, self._read = index, read
        self._site = address_domain(reporter)
        self._attached_left = MAX_ATTACHED

    def inside(self, forward: Forward, depth: int) -> list[Original]:
        self._attached_left -= len(forward.attached)
        if depth == 0 and forward.attached and (self._attached_left < 0 or not forward.is_complete):
            raise ReportRefused(f"Too many attachments: send up to {MAX_ATTACHED} messages in one report")
        budget = MAX_SEARCHED_BYTES // 8 // max(len(forward.attached), 1)
        attached = [(Forward(raw, budget), self._read(raw)) for raw in forward.attached]
        quote = _quote_in(forward)
        if (quote or not attached) and forward.texts:
            enclosed = "\n".join(excerpt.text for _, excerpt in attached[:2])
            inline = self._index.quoted(ForwardedText(forward, quote, enclosed), with_attached=bool(attached))
            if inline:
                return [inline]
        if not attached or self._quotes_their_carrier(forward, quote, attached):
            return self._quoted_alone(forward, quote)
        return [original for each in attached for original in self._attached(*each, depth)]

    def _attached(self, message: Forward, excerpt: Excerpt, depth: int) -> list[Original]:
        original = self._index.whole(excerpt, message.spam_id)
        if original.id is None and depth < MAX_DEPTH and self._is_wrapper(message):
            return self.inside(message, depth + 1) or _usable([original])
        return _usable([original])

    def _is_wrapper(self, message: Forward) -> bool:
        """A spam can look like a forward too, but it came in through us, and a colleague's mail did not."""
        if len(message.attached) > self._attached_left:
            return False
        if any(self._index.has(Forward(raw).spam_id) for raw in message.attached[:3]):
            return True  # only our own delivery gives a message that id
        is_colleague = bool(self._site) and address_domain(message.sender[1]) == self._site
        is_marked = read_provenance(message.raw).is_forward
        if message.was_scanned or not (is_colleague or is_marked):
            return False
        return is_marked or bool(message.attached) or _is_headed(_quote_in(message))

    def _quotes_their_carrier(
        self, forward: Forward, quote: Quote | None, attached: list[tuple[Forward, Excerpt]]
    ) -> bool:
        """An inline forward takes along what a stranger attached, and that is not what is reported."""
        return (
            quote is not None
            and bool(quote.sender)
            and address_domain(quote.sender) != self._site
            and not any(
                quote.sender == excerpt.sender or message.was_scanned for message, excerpt in attached
            )
        )

    def _quoted_alone(self, forward: Forward, quote: Quote | None) -> list[Original]:
        if quote is None or len(squeeze(quote.text)) < ENOUGH_TEXT:
            return []
        sender = quote.sender if quote.sender != forward.sender[1] else ""
        raw = f"From: <{sender}>\nSubject: {quote.subject}\n\n{quote.text}".encode()
        return [Original(msgspec.structs.replace(self._read(raw), headers=b"", parts=()), None)]


def _quote_in(forward: Forward) -> Quote | None:
    """Plain text shows best where a quotation ends, so it is tried first."""
    reporter = forward.sender[0].decode("utf-8", "ignore"), forward.sender[1]
    quotes = [
        quote for text in reversed(forward.texts) if (quote := find_quote(text, forward.subject, reporter))
    ]
    return max(quotes, key=lambda quote: (_is_headed(quote), len(quote.text) >= ENOUGH_TEXT), default=None)


def _is_headed(quote: Quote | None) -> bool:
    return quote is not None and bool(quote.heading)


def _usable(originals: list[Original]) -> list[Original]:
    return [
        each
        for each in originals
        if each.id
        or each.excerpt.text
        or each.excerpt.links
        or each.excerpt.attachments
        or (each.excerpt.sender and each.excerpt.subject)
    ]


def _carries_message(excerpt: Excerpt) -> bool:
    return any(
        part.startswith(("message/", "application/ms-tnef", "application/vnd.ms-")) for part in excerpt.parts
    ) or any(name.lower().endswith((".eml", ".msg", ".dat")) for name in excerpt.attachments)


class _Index:
    """Sketches choose a few candidates, and their excerpts decide."""

    def __init__(self, mailbox: Searchable) -> None:
        self._mailbox = mailbox

    @cached_property
    def _sketches(self) -> tuple[NDArray[np.bytes_], NDArray[np.uint32]]:
        return self._mailbox.sketches()

    @cached_property
    def _senders(self) -> NDArray[np.uint32]:
        return np.ascontiguousarray(self._sketches[1][:, SENDER])

    def has(self, spam_id: str | None) -> bool:
        return bool(spam_id and self._mailbox.excerpts([spam_id]))

    def whole(self, excerpt: Excerpt, spam_id: str | None) -> Original:
        for id, known in self._mailbox.excerpts([spam_id] if spam_id else []).items():
            if is_same_message(excerpt, known, by_spam_id=True):
                return Original(known, id)
        ids, anchors = self._sketches
        wanted = np.frombuffer(sketch(excerpt), "<u4")
        rows = np.flatnonzero(self._senders == wanted[SENDER])
        key = MESSAGE_ID if excerpt.message_id else SUBJECT
        rows = rows[anchors[rows, key] == wanted[key]]
        candidates = self._fetch(ids[rows[_best((anchors[rows] == wanted).sum(axis=1))]])
        own = identity(excerpt)
        for id, known in candidates:
            if identity(known) == own:
                return Original(known, id)
        rewritten = (each for each in candidates[:3] if is_same_message(excerpt, each[1], by_spam_id=False))
        return next((Original(known, id) for id, known in rewritten), Original(excerpt, None))

    def quoted(self, evidence: ForwardedText, with_attached: bool) -> Original | None:
        """Beside attached messages, only a message that came with some can be what is forwarded."""
        ids, anchors = self._sketches
        points = _anchor_points(anchors, evidence)
        rows = np.flatnonzero(points >= 5)
        fits = [
            (fit, Original(known, id))
            for id, known in self._fetch(ids[rows[_best(points[rows])]], evidence.spam_ids)
            if (fit := evidence.fit(id, known))
            and (not with_attached or (fit.by_sender and _carries_message(known)))
        ]
        return max(fits, key=lambda each: each[0].points)[1] if fits else None

    def _fetch(self, ids: NDArray[np.bytes_], also: Sequence[str] = ()) -> list[tuple[str, Excerpt]]:
        wanted = list(dict.fromkeys([*also, *(id.decode() for id in ids)]))
        found = self._mailbox.excerpts(wanted) if wanted else {}
        return [(id, found[id]) for id in wanted if id in found]


def _best(points: NDArray[np.integer]) -> NDArray[np.intp]:
    """Among equals, the latest comes first."""
    return np.argsort(points, kind="stable")[::-1][:_CANDIDATES]


def _anchor_points(anchors: NDArray[np.uint32], evidence: ForwardedText) -> NDArray[np.uint8]:
    """One table says which kinds of clue each anchor is, so a single look-up scores every sketch."""
    mask = (1 << _TABLE_BITS) - 1
    table = np.zeros(mask + 1, np.uint8)
    # With each kind of clue: the columns that it is compared with, and the points for a hit.
    clues: tuple[tuple[list[int], slice | int, int], ...] = (
        (evidence.text_anchors(), slice(FIRST_TEXT_ANCHOR, None), 1),
        (evidence.whole_anchors(), WHOLE_TEXT, 3),
        (evidence.id_anchors(), MESSAGE_ID, 6),
        (evidence.subject_anchors(), SUBJECT, 3),
        (evidence.sender_anchors(), SENDER, 3),
    )
    bits, weights = np.zeros((2, anchors.shape[1]), np.uint8)
    for bit, (values, columns, weight) in enumerate(clues):
        table[np.array(values, np.intp) & mask] |= 1 << bit
        bits[columns], weights[columns] = 1 << bit, weight
    table[0] = 0
    points = np.empty(len(anchors), np.uint8)
    for start in range(0, len(anchors), _ROWS_AT_ONCE):
        hits = (table.take(anchors[start : start + _ROWS_AT_ONCE] & mask) & bits) != 0
        points[start : start + _ROWS_AT_ONCE] = np.einsum("ij,j->i", hits.view(np.uint8), weights)
    # A message without text has no more to show than its sender and its subject.
    points[(points >= 6) & (anchors[:, FIRST_TEXT_ANCHOR] == 0)] += 3
    return points
