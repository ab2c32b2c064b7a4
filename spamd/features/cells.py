"""The low byte of a feature's key is its cell: what kind of feature it is, and how far into the text."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Kind(IntEnum):
    WORD = 0
    BIGRAM = 1
    GRAM = 2
    HEADER_WORD = 3
    HEADER_SHAPE = 4  # an n-gram with all letters and all digits alike, which tells programs apart
    MARKUP_WORD = 5
    LINK_WORD = 6
    SIGN = 7
    LENGTH = 8


TEXT_KINDS = (Kind.WORD, Kind.BIGRAM, Kind.GRAM)
OTHER_KINDS = tuple(kind for kind in Kind if kind not in TEXT_KINDS)

# A text is cut into blocks 1, 2, ... of equal size; the last has no end. Block 0 is all that is not text.
BLOCK_BYTES = 64
BLOCKS = 67

CELLS = [(block, kind) for block in range(BLOCKS) for kind in (TEXT_KINDS if block else OTHER_KINDS)]
BLOCK_OF_CELL = np.array([block for block, _ in CELLS])


def cells_of(keys: NDArray[np.uint32]) -> NDArray[np.uint8]:
    return keys.astype(np.uint8)
