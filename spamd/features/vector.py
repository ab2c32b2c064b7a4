"""What the model sees of a message."""

import math
import zlib
from collections.abc import Mapping

import msgspec
import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]


# Where stages 1, 2, ... of a text end, in bytes. Stage 0 is all that is not text.
STAGE_ENDS = (48, 72, 104, 150, 210, 290, 400, 550, 750, 1000, 1400, 2000, 2800)


class Hints(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What some features say for spam before any lesson."""

    indexes: Indexes
    log_odds: Floats
    total: float


class Stages(msgspec.Struct, frozen=True, eq=False, gc=False):
    """How far into a long text each feature first occurs, so that its opening can be scored alone."""

    of_features: NDArray[np.uint8]
    squares: list[float]  # the squared length of the text's features up to each stage, before scaling
    text_size: int

    def scale(self, stage: int) -> float:
        """Gives the features up to a stage the values that they would have without the rest."""
        return math.sqrt(self.squares[-1] / self.squares[stage])

    def rest(self, stage: int) -> int:
        return self.text_size - STAGE_ENDS[stage - 1]


NO_HINTS = Hints(np.zeros(0, np.intp), np.zeros(0, np.float32), 0.0)


class Features(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A sparse vector. The high bits of a key choose its row in the model's table."""

    keys: Keys
    values: Floats  # what logistic regression multiplies its weights by
    counts: Floats | None = None  # what naive Bayes counts; None is one of each
    hints: Hints = NO_HINTS
    stages: Stages | None = None

    def up_to(self, stage: int) -> "Features":
        """The same keys, with no value for those that the text has only later."""
        assert self.stages is not None
        scales = np.zeros(len(self.stages.squares), np.float32)
        scales[0], scales[1 : stage + 1] = 1, self.stages.scale(stage)
        values = self.values * scales.take(self.stages.of_features)
        hinted = self.hints.log_odds * (values[self.hints.indexes] > 0)
        return Features(
            self.keys, values, self.counts, Hints(self.hints.indexes, hinted, float(hinted.sum()))
        )


def from_mapping(named: Mapping[str, float]) -> Features:
    """Real-valued features. Naive Bayes counts the positive ones.

    >>> from_mapping({"log length": 4.5}).values.tolist()
    [4.5]
    """
    keys = np.array([zlib.crc32(name.encode(errors="surrogatepass")) for name in named], np.uint32)
    values = np.array(list(named.values()), np.float32)
    return Features(keys, values, np.maximum(values, 0))
