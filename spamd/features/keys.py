"""Tokens to keys: 24 bits of hash, then the cell.

Sorting keys thus brings repeats together with the earliest first, in the order of the model's table.
"""

import numpy as np

from spamd.features.cells import BLOCK_BYTES, BLOCKS, CELLS, OTHER_KINDS, TEXT_KINDS, Kind
from spamd.features.tokens import TokenRun
from spamd.features.vector import Indexes, Keys

# Arrays, because numpy takes longer to convert a scalar than to work through a thousand keys.
HASH_MASK = np.array(0xFFFFFF00, np.uint32)
_LAST_CELL = np.array(0xFF, np.uint32)
_MIX = np.array(0x9E3779B1, np.uint32)
_KEY = np.dtype(np.uint32)


def _mark(block: int, kind: Kind) -> int:
    """A salt for the hash, and the cell."""
    return (kind * 0x3243F6A9 & 0xFFFFFF00) | CELLS.index((block, kind))


_MARK = {kind: np.uint32(_mark(0, kind)).tobytes() for kind in OTHER_KINDS}
_MARK_AT = {  # by place in the text; the last is for all later places too
    kind: np.array([_mark(block, kind) for block in range(1, BLOCKS)], _KEY).repeat(BLOCK_BYTES)
    for kind in TEXT_KINDS
}
_GRAM_MARKS = _MARK_AT[Kind.GRAM].tobytes()


def keys_of(runs: list[TokenRun], subject_bytes: int = 0) -> Keys:
    """One for each token, in order. The text's first block ends with the subject, unless that is longer."""
    lead = max(0, BLOCK_BYTES - subject_bytes)
    keys = np.concatenate([run.hashes for run in runs])
    keys *= _MIX
    keys &= HASH_MASK
    keys ^= np.frombuffer(b"".join([_marks(run, lead) for run in runs]), _KEY)
    return keys


def _marks(run: TokenRun, lead: int) -> bytes:
    if run.kind in _MARK:
        return _MARK[run.kind] * len(run.hashes)
    if run.places is not None:
        return _MARK_AT[run.kind][lead:].take(run.places, mode="clip").tobytes()
    end = lead + len(run.hashes)
    return _GRAM_MARKS[4 * lead : 4 * end] + _GRAM_MARKS[-4:] * (end - len(_GRAM_MARKS) // 4)


def first_places(keys: Keys) -> Indexes:
    """Of each hash in sorted keys."""
    is_first = np.empty(len(keys), bool)
    is_first[:1] = True
    np.greater(keys[1:] ^ keys[:-1], _LAST_CELL, is_first[1:])
    return is_first.nonzero()[0]
