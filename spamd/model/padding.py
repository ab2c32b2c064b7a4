"""Good words around a spam cannot change how the spam itself reads, so passages are scored too."""

import math

import numpy as np

from spamd.features.cells import BLOCK_BYTES, BLOCKS
from spamd.features.vector import Features, Floats
from spamd.model.scale import OPERATING_POINT

# The spammiest passage of a text scores higher by chance alone, so it has a handicap in log-odds. That grows
# where good mail has spammy passages, up to twice as much, and shrinks back where the passages are spam.
HANDICAP = 3.0
STEP = 1.0  # for a lesson of ham that a passage made spam; a tenth of it for a lesson of spam


def adapted(added: float, is_ham: bool, weight: float) -> float:
    """What is added to the handicap, after a lesson that was decided by a passage."""
    step = STEP if is_ham else -STEP / math.exp(OPERATING_POINT)
    return min(HANDICAP, max(0.0, added + weight * step))


def spammiest_passage(features: Features, terms: Floats, least: float) -> Features | None:
    """The message with only that run of its text's blocks whose terms have the largest sum.

    `terms` are each feature's log-odds. Extracting a passage costs as much as the message did, so the
    result is None unless they suggest that its log-odds reach `least`.
    """
    blocks = features.blocks()
    sums = np.bincount(blocks, terms, BLOCKS).cumsum()
    gains = sums - np.minimum.accumulate(sums)
    if features.with_passage is None or not (end := int(gains.argmax())):
        return None
    start, squares = int(sums[:end].argmin()), np.bincount(blocks, features.values**2, BLOCKS)[1:]
    # A text's values are scaled to one length, so alone the passage's would be this much larger.
    stretch = (squares.sum() / squares[start:end].sum()) ** 0.5
    if sums[0] + stretch * gains[end] < least:
        return None
    return features.with_passage(BLOCK_BYTES * start, BLOCK_BYTES * end)
