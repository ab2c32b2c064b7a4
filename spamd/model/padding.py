"""Good words appended to a spam cannot change how its opening reads, so openings are scored too."""

import numpy as np

from spamd.features.vector import Features, Floats, Opening
from spamd.model.blend import Mix

LEAST_HANDICAP = 0.3
MOST_HANDICAP = 8.0
FULL_PADDING = 2500  # bytes


def handicap(opening: Opening) -> float:
    """Log-odds taken off an opening's score. A short rest is less likely to be padding."""
    return LEAST_HANDICAP + MOST_HANDICAP * max(0.0, 1 - opening.rest / FULL_PADDING)


def spammiest_opening(features: Features, bayes: Floats, logistic: Floats, mix: Mix) -> tuple[Opening, float]:
    """With its log-odds, from each feature's terms for the whole message."""
    assert features.stages is not None
    stages, size = features.stages.astype(np.intp), features.openings[-1].stage + 1
    linear, square = np.bincount(stages, logistic, size).tolist(), np.bincount(stages, bayes, size).tolist()
    hints = [0.0] * len(linear)
    for index, hint in features.hints:
        hints[stages[index]] += hint
    fixed = mix.logistic * linear[0] + mix.bayes * square[0] + mix.hint * hints[0] + mix.bias
    text_linear = text_square = 0.0
    scored = []
    for opening in features.openings:  # one for each stage from 1 on
        text_linear += mix.logistic * linear[opening.stage]
        text_square += mix.bayes * square[opening.stage]
        fixed += mix.hint * hints[opening.stage]
        text = opening.scale * (text_linear + opening.scale * text_square)
        scored.append((opening, fixed + text - handicap(opening)))
    return max(scored, key=lambda pair: pair[1])
