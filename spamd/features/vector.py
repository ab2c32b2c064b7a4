"""What the model sees of a message."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Opening:
    """The start of a text, which may be the whole message with padding after it."""

    stage: int  # its last
    scale: float  # gives its features the values that they would have without the rest
    rest: int  # bytes of text after it


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """A sparse vector. The high bits of a key choose its row in the model's table."""

    keys: Keys
    values: Floats  # what logistic regression multiplies its weights by
    counts: Floats | None = None  # what naive Bayes counts; None is one of each
    hints: tuple[tuple[int, float], ...] = ()  # (index of a feature, log-odds of spam before any lesson)
    stages: NDArray[np.uint8] | None = None  # how far into the text each first occurs; 0 is outside it
    openings: tuple[Opening, ...] = ()

    @property
    def hint(self) -> float:
        return sum([weight for _, weight in self.hints])

    def cut(self, opening: Opening) -> "Features":
        """The same keys, with no value for those after the opening."""
        assert self.stages is not None
        scales = np.zeros(256, np.float32)
        scales[0], scales[1 : opening.stage + 1] = 1, opening.scale
        values = self.values * scales.take(self.stages)
        return Features(self.keys, values, self.counts, tuple([x for x in self.hints if values[x[0]]]))


def from_mapping(named: Mapping[str, float]) -> Features:
    """Real-valued features. Naive Bayes counts the positive ones.

    >>> from_mapping({"log length": 4.5}).values.tolist()
    [4.5]
    """
    keys = np.array([zlib.crc32(name.encode(errors="surrogatepass")) for name in named], np.uint32)
    values = np.array(list(named.values()), np.float32)
    return Features(keys, values, np.maximum(values, 0))
