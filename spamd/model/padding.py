"""Good words appended to a spam cannot change how its opening reads, so openings are scored too."""

import math

import msgspec
import numpy as np

from spamd.features.cells import STAGE_ENDS, STAGES
from spamd.features.vector import Features, Floats
from spamd.model.blend import Mix

# An opening lacks the end of the spam itself, which a bonus makes up for. A short one is less telling.
FIRST_HANDICAP, BONUS_PER_STAGE, MOST_BONUS = 0.3, 0.2, 1.0
HANDICAP_OF_NO_REST = 8.0
LEAST_PADDING, FULL_PADDING = 1000, 2000  # bytes

_HANDICAPS = [
    (stage, end, max(FIRST_HANDICAP - BONUS_PER_STAGE * (stage - 1), -MOST_BONUS))
    for stage, end in enumerate(STAGE_ENDS, 1)
]


class Opening(msgspec.Struct, frozen=True, gc=False):
    stage: int  # its last
    rest: int  # bytes of text after it
    handicap: float  # log-odds taken off its score: a short rest is less likely to be padding
    log_odds: float


def spammiest_opening(features: Features, bayes: Floats, logistic: Floats, mix: Mix) -> Opening:
    """From each feature's terms for the whole message, whose text is longer than LEAST_PADDING."""
    stages, hints = features.stages, features.hints
    assert stages is not None
    places = features.first_stages()
    linear, square = (
        np.bincount(places, logistic, STAGES).tolist(),
        np.bincount(places, bayes, STAGES).tolist(),
    )
    hinted = [0.0] * STAGES
    for index, log_odds in zip(hints.indexes, hints.log_odds, strict=True):
        hinted[places.item(index)] += log_odds
    fixed = mix.logistic * linear[0] + mix.bayes * square[0] + mix.hint * hinted[0] + mix.bias
    text_linear = text_square = 0.0
    best = Opening(0, 0, 0, -math.inf)
    for stage, end, handicap in _HANDICAPS:
        if (rest := stages.text_size - end) < LEAST_PADDING:
            break
        if rest < FULL_PADDING:
            handicap += HANDICAP_OF_NO_REST * (1 - rest / FULL_PADDING)
        text_linear += mix.logistic * linear[stage]
        text_square += mix.bayes * square[stage]
        fixed += mix.hint * hinted[stage]
        scale = stages.scale(stage)
        log_odds = fixed + scale * (text_linear + scale * text_square) - handicap
        if log_odds > best.log_odds:
            best = Opening(stage, rest, handicap, log_odds)
    return best
