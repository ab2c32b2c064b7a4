"""Fits the blend to how the models scored recent lessons before learning them."""

import msgspec
import numpy as np

from spamd.model.blend import BAYES_WEIGHT, GAIN, Mix, credibility
from spamd.model.reading import Reading
from spamd.model.state import Numbers, State

# What Bayes, logistic regression and the bias would have added at a weight of 1; and the built-in log-odds.
Outcome = tuple[float, float, float, float]

WINDOW = 1000  # outcomes kept of each side
REFIT_EVERY = 100  # lessons
UNFAIR = 0.25  # with a larger share of mistakes, the lessons were picked for being mistakes
SPREADS = np.array([0.15, 0.05, 0.3])  # how far each weight and the bias are expected to move
_STEPS = 25


class Window(msgspec.Struct):
    """For one label against ham: the latest outcomes of both."""

    ham: list[Outcome] = []
    other: list[Outcome] = []


class Calibration:
    """Both sides weigh the same in the fit, so a score does not depend on which one is taught more."""

    def __init__(self, state: State, windows: list[Window]) -> None:
        self._state, self._windows = state, windows

    def note(self, label: int, reading: Reading, plain: list[Mix]) -> None:
        for other, (window, sums, mix) in enumerate(zip(self._windows, reading.sums, plain, strict=True), 1):
            if label in (0, other):
                side = window.other if label else window.ham
                share = credibility(mix.of_lessons(sums), sums, *self._state.taught[[0, other]].tolist())
                side.append((share * sums.bayes, share * sums.logistic, share, mix.built_in(reading)))
                del side[:-WINDOW]

    def refit(self) -> None:
        for index, window in enumerate(self._windows):
            if window.ham and window.other:
                self._state.blend[:, index] = _fitted(np.array(window.ham), np.array(window.other))


def _fitted(ham: Numbers, other: Numbers) -> Numbers:
    """What to add to the weights and bias: logistic regression, with a Gaussian prior around 0."""
    from river import optim  # it takes a second to import, which scoring must not pay

    outcomes = np.concatenate((ham, other))
    truth = np.repeat([0.0, 1.0], (len(ham), len(other)))
    weights = min(len(ham), len(other)) / np.where(truth, len(other), len(ham))
    before = outcomes @ (GAIN * BAYES_WEIGHT, GAIN, 0, 1)
    if np.average((before > 0) != truth, weights=weights) > UNFAIR:
        return np.zeros(3)
    inputs = outcomes[:, :3] * SPREADS
    # The loss curves most near the boundary. A step of one over the curvature cannot overshoot by much.
    bends = weights * np.minimum(0.25, np.exp(1 - np.abs(before).clip(max=50)))
    optimizer = optim.Momentum(1 / (1 + bends @ (inputs**2).sum(axis=1)), rho=0.6)
    loss, moves = optim.losses.Log(), dict.fromkeys(range(3), 0.0)
    for _ in range(_STEPS):
        current = np.array(list(moves.values()))
        log_odds = (before + inputs @ current).clip(-30, 30)
        gradient = (weights * loss.gradient(truth, log_odds)) @ inputs + current
        optimizer.step(moves, dict(enumerate(gradient.tolist())))
    fitted: Numbers = np.array(list(moves.values())).clip(-3, 3) * SPREADS
    return fitted
