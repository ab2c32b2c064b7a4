"""Logistic regression by stochastic gradient descent; softmax regression with more than two labels."""

import math
from collections.abc import Sequence

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats, Keys
from spamd.model.state import State

BASE_STRENGTH = np.array(2.4, np.float32)  # of a feature about which naive Bayes knows nothing
LONGEST_STEP = 9.0  # log-odds by which an adaptive step may move its own message's
_EPSILON = 1e-4
_NEGLIGIBLE = 0.002
_MIN_LOG_SHRINKAGE = -12.0


def errors_of(log_odds: Sequence[float], label: int, margin: float = 0.0) -> list[float]:
    """The gradient of the log-likelihood for each label's weights against the first label's.

    A margin treats the true label as that much less likely, so that learning goes on past the boundary.

    >>> errors_of([0.0], 1)
    [0.5]
    """
    logits = [0.0, *log_odds]
    logits[label] -= margin
    top = max(logits)
    odds = [math.exp(logit - top) for logit in logits]
    total = sum(odds)
    errors = [(index == label) - x / total for index, x in enumerate(odds)]
    return [(error - errors[0]) / 2 for error in errors[1:]]


class Logistic:
    def __init__(self, settings: ModelSettings, state: State) -> None:
        self._settings, self._state = settings, state
        self._labels = len(state.lessons)
        self.is_adaptive = settings.steps == "adaptive"

    def inputs(self, features: Features, log_ratios: Floats) -> Floats:
        """A feature that naive Bayes finds telling gets a larger value (Wang and Manning, 2012)."""
        if not self.is_adaptive:
            return features.values
        inputs: Floats = np.abs(log_ratios)
        inputs += BASE_STRENGTH
        inputs *= features.values
        return inputs

    def weights(self, columns: Floats, label: int) -> Floats:
        stored: Floats = columns[self._labels + label - 1]
        return stored * math.exp(self._state.log_shrinkage[0]) if self._settings.l2 else stored.copy()

    def step(
        self, keys: Keys, columns: Floats, inputs: list[Floats], errors: list[float], weight: float, time: int
    ) -> None:
        """`columns` is a copy of the keys' rows, transposed, and is written back. `time` counts from 1."""
        state, settings = self._state, self._settings
        if self.is_adaptive and not settings.l2 and max(map(abs, errors)) < _NEGLIGIBLE:
            return
        rate = settings.rate / time if settings.steps == "1/t" else settings.rate
        changes = [x * error for x, error in zip(inputs, errors, strict=True)]
        if self.is_adaptive:
            squares = sum(change * change for change in changes)
            roots = np.sqrt(columns[-1] + squares + _EPSILON)
            columns[-1] += min(1, weight) * squares  # a lesson that counts little slows later ones little
            changes = [change / roots for change in changes]
            reach = max(abs(float(x.dot(change))) for x, change in zip(inputs, changes, strict=True))
            rate = min(rate, LONGEST_STEP / (reach or 1))
        else:
            state.bias += rate * weight * np.array(errors)
        if settings.l2:
            # All weights shrink by one shared factor, so that a step touches only the message's rows.
            state.log_shrinkage += math.log1p(-rate * settings.l2)
        for column, change in enumerate(changes, self._labels):
            columns[column] += change * (rate * weight / math.exp(state.log_shrinkage[0]))
        state.rows.put(keys >> state.shift, columns.T.reshape(-1).view(state.rows.dtype))
        if state.log_shrinkage[0] < _MIN_LOG_SHRINKAGE:
            state.table[:, self._labels : -1] *= math.exp(state.log_shrinkage[0])
            state.log_shrinkage[0] = 0
