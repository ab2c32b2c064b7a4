"""What the model sees of a message."""

import math
import zlib
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamd.features.cells import STAGE_OF_CELL, cells_of

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]


class Hints(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What some features say for spam before any lesson."""

    indexes: list[int]
    log_odds: list[float]
    total: float


class Stages(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What it takes to score the opening of a long text alone."""

    squares: list[float]  # the squared length of the text's features up to each stage, before scaling
    text_size: int

    def scale(self, stage: int) -> float:
        """Gives the features up to a stage the values that they would have without the rest."""
        return math.sqrt(self.squares[-1] / self.squares[stage])


NO_HINTS = Hints([], [], 0.0)


class Features(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A sparse vector. The high bits of a key choose its row in the model's table."""

    keys: Keys
    values: Floats  # what logistic regression multiplies its weights by
    counts: Floats | None = None  # what naive Bayes counts; None is one of each
    hints: Hints = NO_HINTS
    stages: Stages | None = None

    def first_stages(self) -> Indexes:
        """How far into the text each feature first occurs."""
        return STAGE_OF_CELL.take(cells_of(self.keys))

    def up_to(self, stage: int) -> "Features":
        """The same keys, with no value for those that the text has only later."""
        assert self.stages is not None
        scales = np.zeros(len(self.stages.squares), np.float32)
        scales[0], scales[1 : stage + 1] = 1, self.stages.scale(stage)
        values, indexes = self.values * scales.take(self.first_stages()), self.hints.indexes
        hinted = [x if values[at] else 0.0 for at, x in zip(indexes, self.hints.log_odds, strict=True)]
        return Features(self.keys, values, self.counts, Hints(indexes, hinted, sum(hinted)))

    def detached(self) -> "Features":
        """For keeping: messages that were extracted together share their arrays."""
        counts = None if self.counts is None else self.counts.copy()
        return Features(self.keys.copy(), self.values.copy(), counts, self.hints, self.stages)


def joined(parts: Sequence[Features]) -> Features:
    """One vector after another, with the hints of the first."""
    if len(parts) == 1:
        return parts[0]
    keys, values = np.concatenate([x.keys for x in parts]), np.concatenate([x.values for x in parts])
    if all(x.counts is None for x in parts):
        return Features(keys, values, None, parts[0].hints)
    counts = [np.ones_like(x.values) if x.counts is None else x.counts for x in parts]
    return Features(keys, values, np.concatenate(counts), parts[0].hints)


def from_mapping(named: Mapping[str, float]) -> Features:
    """Real-valued features. Naive Bayes counts the positive ones.

    >>> from_mapping({"log length": 4.5}).values.tolist()
    [4.5]
    """
    keys = np.array([zlib.crc32(name.encode(errors="surrogatepass")) for name in named], np.uint32)
    values = np.array(list(named.values()), np.float32)
    return Features(keys, values, np.maximum(values, 0))
