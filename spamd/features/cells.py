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

# Where stages 1, 2, ... of a text end, in bytes. The last has no end. Stage 0 is all that is not text.
STAGE_ENDS = (48, 72, 104, 150, 210, 290, 400, 550, 750, 1000, 1400, 2000, 2800)
STAGES = len(STAGE_ENDS) + 2

CELLS = [(stage, kind) for stage in range(STAGES) for kind in (TEXT_KINDS if stage else OTHER_KINDS)]
STAGE_OF_CELL = np.array([stage for stage, _ in CELLS])


def cells_of(keys: NDArray[np.uint32]) -> NDArray[np.uint8]:
    return keys.astype(np.uint8)
