"""What the model sees of a message."""

import zlib
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamd.features.cells import BLOCK_OF_CELL, cells_of
from spamd.features.origin import Origin

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]


class Features(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A sparse vector. The high bits of a key choose its row in the model's table."""

    keys: Keys
    values: Floats  # what logistic regression multiplies its weights by
    counts: Floats | None = None  # what naive Bayes counts; None is one of each
    hints: Floats | None = None  # log-odds for spam that each feature has before any lesson
    starter: Floats | None = None  # the same, in the starter's opinion
    hinted: float = 0.0  # the sum of the hints
    leaning: float = 0.0  # the starter's bias
    opinion: float = 0.0  # that, and the sum of its log-odds
    has_passages: bool = False  # whether a part of its text may count alone
    origin: Origin = Origin()  # who sent it, which the model weighs apart from all the rest

    def blocks(self) -> Indexes:
        return BLOCK_OF_CELL.take(cells_of(self.keys), mode="clip")  # named features have no cell


def joined(parts: Sequence[Features]) -> Features:
    """One vector after another."""

    def of_all(arrays: list[Floats | None], default: float) -> Floats | None:
        if all(x is None for x in arrays):
            return None
        pairs = zip(arrays, parts, strict=True)
        return np.concatenate([np.full_like(part.values, default) if x is None else x for x, part in pairs])

    return Features(
        np.concatenate([x.keys for x in parts]),
        np.concatenate([x.values for x in parts]),
        of_all([x.counts for x in parts], 1),
        of_all([x.hints for x in parts], 0),
        of_all([x.starter for x in parts], 0),
        sum(x.hinted for x in parts),
        sum(x.leaning for x in parts),
        sum(x.opinion for x in parts),
    )


def from_mapping(named: Mapping[str, float]) -> Features:
    """Real-valued features. Naive Bayes counts the positive ones.

    >>> from_mapping({"log length": 4.5}).values.tolist()
    [4.5]
    """
    keys = np.array([zlib.crc32(name.encode(errors="surrogatepass")) for name in named], np.uint32)
    values = np.array(list(named.values()), np.float32)
    return Features(keys, values, np.maximum(values, 0))
