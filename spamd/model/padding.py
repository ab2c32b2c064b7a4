"""Good words around a spam cannot change how the spam itself reads, so passages are scored too."""

import numpy as np

from spamd.features.cells import BLOCK_BYTES, BLOCKS
from spamd.features.vector import Features, Floats

HANDICAP, LEAST_HANDICAP, PER_BAYES = 7.0, 3.0, 6.0
TOLL = 0.03  # log-odds a block. Terms count where a word first occurs, so repeated padding would cost nothing
LEAST_PADDING = 6  # blocks outside the passage. A short message is read whole
_NUMBERS = np.arange(BLOCKS)


def handicap(bayes: float) -> float:
    """The log-odds taken off a passage, since the spammiest of many scores higher by chance alone.

    Padding works by being wording that the site knows as good. So the handicap is least where naive Bayes
    finds the whole text good, and mail of an unfamiliar kind is not tagged for one paragraph.
    """
    return max(LEAST_HANDICAP, HANDICAP + PER_BAYES * min(0.0, bayes))


def spammiest_passage(features: Features, terms: Floats, least: float) -> Features | None:
    """The message with only that run of its text's blocks whose terms have the largest sum.

    `terms` are each feature's log-odds. Extracting a passage costs as much as the message did, so the
    result is None unless they suggest that its log-odds reach `least`.
    """
    blocks = features.blocks()
    sums = np.bincount(blocks, terms, BLOCKS).cumsum() - TOLL * _NUMBERS
    gains = sums - np.minimum.accumulate(sums)
    if features.with_passage is None or not (end := int(gains.argmax())):
        return None
    start, squares = int(sums[:end].argmin()), np.bincount(blocks, features.values**2, BLOCKS)[1:]
    if blocks.max() - (end - start) < LEAST_PADDING:
        return None
    # A text's values are scaled to one length, so alone the passage's would be this much larger.
    stretch = (squares.sum() / squares[start:end].sum()) ** 0.5
    if sums[0] + stretch * gains[end] < least:
        return None
    return features.with_passage(BLOCK_BYTES * start, BLOCK_BYTES * end)
