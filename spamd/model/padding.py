"""Good words around a spam cannot change how the spam itself reads, so a passage is scored too."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamd.features.cells import BLOCKS, CELLS, LAST_CELL_OF_BLOCK, cells_of
from spamd.features.vector import Features, Floats, Indexes
from spamd.model.reading import Reading

HANDICAP, LEAST_HANDICAP = 6.5, 3.0
PER_BAYES = 1.3  # less for each unit of naive Bayes's log-odds for ham
LEAST_SHARE = 0.1  # of the text, added to a passage's so that a few words are not stretched far
TOLL = 0.04  # log-odds a block, so that a passage leaves out padding that says nothing
EVERYDAY = 0.25  # the share of the site's ham that has a feature which says nothing in a passage
_ALWAYS = 1  # the last block that every passage has: all but the text, and the subject
_TOLLS = TOLL * np.arange(BLOCKS - _ALWAYS)


class Passage(NamedTuple):
    """The blocks of the text that follow `before`, up to and with `last`."""

    before: int
    last: int
    stretch: float  # a text's values are scaled to one length, so alone these would be so much larger
    total: float  # of its stretched terms, and of those that every passage has

    def factors(self, features: Features) -> Floats:
        """What each feature's term is multiplied by."""
        by_block = np.zeros(BLOCKS, np.float32)
        by_block[: _ALWAYS + 1], by_block[self.before + 1 : self.last + 1] = 1, self.stretch
        return by_block.take(features.blocks())


def handicap(bayes: float) -> float:
    """The log-odds taken off a passage, since the spammiest of many scores higher by chance alone.

    Padding works by being wording that the site knows as good. So the handicap is least where naive Bayes
    finds the whole text good, and mail of an unfamiliar kind is not tagged for one paragraph.
    """
    return max(LEAST_HANDICAP, HANDICAP + PER_BAYES * min(0.0, bayes))


def spammiest_passage(features: Features, terms: Floats, least: float) -> Passage | None:
    """The run of blocks whose terms have the largest sum, if its total is at least so much.

    A feature counts where it first occurs. The run may be empty, as for a spam that is all subject.
    """
    cells = cells_of(features.keys)
    sums = _running(cells, terms)[_ALWAYS:] - _TOLLS
    gains = sums - np.minimum.accumulate(sums)
    last = int(gains.argmax())
    always, gain = sums.item(0), gains.item(last)
    if always + gain * _stretch(0) < least:
        return None
    before, last = _ALWAYS + int(sums[: last + 1].argmin()), _ALWAYS + last
    squares = _running(cells, features.values * features.values).tolist()
    stretch = _stretch((squares[last] - squares[before]) / (squares[-1] - squares[0] or 1))
    total = always + gain * stretch
    return Passage(before, last, stretch, total) if total >= least else None


def is_boilerplate(passage: Passage, reading: Reading, terms: Floats, hams: float, least: float) -> bool:
    """Whether it falls short without the everyday wording of the site's ham, such as a list's footer."""
    features = reading.features
    everyday = np.minimum(1, reading.counts[0] / (EVERYDAY * hams or 1)) * (features.blocks() > _ALWAYS)
    return passage.total - max(0, float((everyday * passage.factors(features)).dot(terms))) < least


def has_passage(features: Features, terms: Floats, least: float) -> bool:
    """Whether one reaches so much with no help from the subject and the header."""
    return spammiest_passage(features, terms * (features.blocks() > _ALWAYS), least) is not None


def _running(cells: Indexes, amounts: Floats) -> NDArray[np.float64]:
    """The sum up to the end of each block."""
    return np.bincount(cells, amounts, len(CELLS)).cumsum().take(LAST_CELL_OF_BLOCK)


def _stretch(share: float) -> float:
    return math.sqrt((1 + LEAST_SHARE) / (share + LEAST_SHARE))
