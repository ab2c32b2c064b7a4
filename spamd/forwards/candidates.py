"""The few remembered messages that are worth comparing, picked in one pass over their sketches."""

from collections.abc import Iterable, Sequence
from typing import Protocol
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from spamd.forwards.quotes import ADDRESS
from spamd.forwards.report import InlineForward
from spamd.likeness.letters import squeeze
from spamd.likeness.overlap import windows_of
from spamd.likeness.sketch import (
    FIRST_TEXT_ANCHOR,
    MESSAGE_ID,
    SENDER,
    SUBJECT,
    WHOLE_TEXT,
    message_id_anchor,
    sketch,
)
from spamd.mail.excerpt import Excerpt

_SHORTLIST = 20
_TABLE_MASK = (1 << 20) - 1


class Searchable(Protocol):
    """The remembered mail of one reporter, and of nobody else."""

    def sketches(self) -> tuple[NDArray[np.bytes_], NDArray[np.uint32]]: ...

    def excerpts(self, ids: Sequence[str]) -> dict[str, Excerpt]: ...


def candidates_for_message(excerpt: Excerpt, mailbox: Searchable) -> dict[str, Excerpt]:
    """Those with its sender and its Message-ID, or its Subject if it has none. The likeliest come first."""
    ids, anchors = mailbox.sketches()
    wanted = np.frombuffer(sketch(excerpt), "<u4")
    key = MESSAGE_ID if excerpt.message_id else SUBJECT
    rows = np.flatnonzero(anchors[:, key] == wanted[key])
    rows = rows[anchors[rows, SENDER] == wanted[SENDER]]
    return _fetch(mailbox, (id.decode() for id in ids[_best(rows, (anchors[rows] == wanted).sum(axis=1))]))


def candidates_for_forward(forward: InlineForward, mailbox: Searchable) -> dict[str, Excerpt]:
    """Those of whose anchors the forward has most, and those of whose header fields it has most.

    The second list keeps a message without text from being crowded out by mail that shares a footer.
    """
    ids, anchors = mailbox.sketches()
    headings = "\n".join(quote.heading for quote in forward.quotes).strip()
    senders = ADDRESS.findall(headings or forward.text[:4000])[:20]
    # Whatever prefixes a client added, the original's Subject is one of the endings.
    subjects = (forward.subject[start:] for start in range(len(forward.subject)))
    wanted: dict[int, Iterable[int]] = {
        MESSAGE_ID: map(message_id_anchor, forward.parent_ids),
        SUBJECT: map(crc32, subjects),
        SENDER: (crc32(address.lower().encode()) for address in senders),
        WHOLE_TEXT: (crc32(squeeze(quote.text)) for quote in forward.quotes),
    }
    fields = np.sum([_hits(anchors[:, [column]], values) for column, values in wanted.items()], axis=0)
    total = fields + _hits(anchors[:, FIRST_TEXT_ANCHOR:], map(crc32, windows_of(forward.letters)))
    rows = np.flatnonzero((total > 1) | (fields > 0))
    fields, total = fields[rows], total[rows]
    has_no_text = anchors[rows, FIRST_TEXT_ANCHOR] == 0
    best = np.concatenate([_best(rows, total, fields), _best(rows, fields, has_no_text, total)])
    return _fetch(mailbox, [*forward.spam_ids, *(id.decode() for id in ids[best])])


def _hits(anchors: NDArray[np.uint32], values: Iterable[int]) -> NDArray[np.uint8]:
    """For each row, how many of its anchors are among the values. A chance hit only adds a candidate."""
    table = np.zeros(_TABLE_MASK + 1, np.uint8)
    table[np.fromiter(values, np.intp) & _TABLE_MASK] = 1
    table[0] = 0
    hits: NDArray[np.uint8] = np.einsum("ij->i", table.take(anchors & _TABLE_MASK))
    return hits


def _best(rows: NDArray[np.intp], *counts: NDArray[np.integer | np.bool]) -> NDArray[np.intp]:
    """By the first count, then by the next. Among equals, the latest comes first."""
    return rows[np.lexsort(counts[::-1])[::-1][:_SHORTLIST]]


def _fetch(mailbox: Searchable, ids: Iterable[str]) -> dict[str, Excerpt]:
    wanted = list(dict.fromkeys(ids))
    found = mailbox.excerpts(wanted) if wanted else {}
    return {id: found[id] for id in wanted if id in found}
