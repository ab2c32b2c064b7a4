"""Good words appended to a spam cannot change how its opening reads, so openings are scored too."""

import msgspec
import numpy as np

from spamd.features.vector import STAGE_ENDS, Features, Floats
from spamd.model.blend import Mix

# An opening lacks the end of the spam itself, which a bonus makes up for. A short one is less telling.
FIRST_HANDICAP, BONUS_PER_STAGE, MOST_BONUS = 0.3, 0.2, 1.0
HANDICAP_OF_NO_REST = 8.0
LEAST_PADDING, FULL_PADDING = 1000, 2000  # bytes


class Opening(msgspec.Struct, frozen=True, gc=False):
    stage: int  # its last
    rest: int  # bytes of text after it
    handicap: float  # log-odds taken off its score: a short rest is less likely to be padding
    log_odds: float


def spammiest_opening(features: Features, bayes: Floats, logistic: Floats, mix: Mix) -> Opening:
    """From each feature's terms for the whole message, whose text is longer than LEAST_PADDING."""
    stages, hints = features.stages, features.hints
    assert stages is not None
    places, size = stages.of_features.astype(np.intp), len(stages.squares)
    linear, square = np.bincount(places, logistic, size).tolist(), np.bincount(places, bayes, size).tolist()
    hinted = np.bincount(places[hints.indexes], hints.log_odds, size).tolist()
    fixed = mix.logistic * linear[0] + mix.bayes * square[0] + mix.hint * hinted[0] + mix.bias
    text_linear = text_square = 0.0
    best = Opening(0, 0, 0, -np.inf)
    for stage in range(1, len(STAGE_ENDS) + 1):
        if (rest := stages.rest(stage)) < LEAST_PADDING:
            break
        text_linear += mix.logistic * linear[stage]
        text_square += mix.bayes * square[stage]
        fixed += mix.hint * hinted[stage]
        scale = stages.scale(stage)
        handicap = max(FIRST_HANDICAP - BONUS_PER_STAGE * (stage - 1), -MOST_BONUS)
        handicap += HANDICAP_OF_NO_REST * max(0, 1 - rest / FULL_PADDING)
        log_odds = fixed + scale * (text_linear + scale * text_square) - handicap
        if log_odds > best.log_odds:
            best = Opening(stage, rest, handicap, log_odds)
    return best
