"""The low byte of a feature's key is its cell: what kind of feature it is, and how far into the text."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Kind(IntEnum):
    WORD = 0
    BIGRAM = 1
    GRAM = 2
    HEADER_WORD = 3
    MARKUP_WORD = 4
    LINK_WORD = 5
    SIGN = 6
    LENGTH = 7


TEXT_KINDS = (Kind.WORD, Kind.BIGRAM, Kind.GRAM)
OTHER_KINDS = tuple(kind for kind in Kind if kind not in TEXT_KINDS)

# A text is cut into blocks 1, 2, ...; the first is the subject, and the last has no end.
# Block 0 is all that is not text.
BLOCK_BYTES = 64
BLOCKS = 67

CELLS = [(block, kind) for block in range(BLOCKS) for kind in (TEXT_KINDS if block else OTHER_KINDS)]
BLOCK_OF_CELL = np.array([block for block, _ in CELLS])
LAST_CELL_OF_BLOCK = BLOCK_OF_CELL.searchsorted(range(BLOCKS), "right") - 1


def cells_of(keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    return keys.astype(np.uint8).astype(np.intp)
