"""Fits the blend to how the models scored recent lessons before learning them."""

import numpy as np

from spamd.model.blend import BAYES_WEIGHT, BIAS
from spamd.model.state import Numbers, State

Outcome = tuple[float, float, float]  # Bayes, logistic regression, and the hints

WINDOW = 1000  # outcomes kept of each side
ENOUGH = 50
REFIT_EVERY = 100
UNFAIR = 0.25  # with a larger share of mistakes, the lessons were picked for being mistakes
_STEPS = 25
_SPREADS = np.array([0.15, 0.05, 0.3])  # how far each weight and the bias are expected to move
_LIMITS = 3 * _SPREADS


class Calibration:
    """Both sides weigh the same in the fit, so a score does not depend on which one is taught more."""

    def __init__(self, state: State, windows: list[tuple[list[Outcome], list[Outcome]]]) -> None:
        """`windows` has, for each label after the first, the outcomes of ham and of that label."""
        self._state, self._windows = state, windows

    def note(self, label: int, outcomes: list[Outcome]) -> None:
        for other, (sides, outcome) in enumerate(zip(self._windows, outcomes, strict=True), 1):
            if label in (0, other):
                side = sides[label != 0]
                side.append(outcome)
                del side[:-WINDOW]

    def refit(self) -> None:
        for index, (ham, other) in enumerate(self._windows):
            if min(len(ham), len(other)) >= ENOUGH:
                self._state.blend[:, index] = _fitted(np.array(ham), np.array(other))


def _fitted(ham: Numbers, other: Numbers) -> Numbers:
    """What to add to the plain weights and bias: logistic regression, with a Gaussian prior around 0."""
    from river import optim

    outcomes = np.concatenate((ham, other))
    truth = np.repeat([0.0, 1.0], (len(ham), len(other)))
    weights = min(len(ham), len(other)) / np.where(truth, len(other), len(ham))
    plain = outcomes @ (BAYES_WEIGHT, 1, 1) + BIAS
    if np.average((plain > 0) != truth, weights=weights) > UNFAIR:
        return np.zeros(3)
    inputs = np.column_stack((outcomes[:, :2], np.ones(len(truth)))) * _SPREADS
    # The loss curves most near the boundary. A step of one over the curvature cannot overshoot by much.
    curvature = 1 + (weights * np.minimum(0.25, np.exp(1 - np.abs(plain).clip(max=50)))) @ (inputs**2).sum(
        axis=1
    )
    loss, optimizer, moves = (
        optim.losses.Log(),
        optim.Momentum(1 / curvature, rho=0.6),
        dict.fromkeys(range(3), 0.0),
    )
    for _ in range(_STEPS):
        current = np.array(list(moves.values()))
        log_odds = (plain + inputs @ current).clip(-30, 30)
        gradient = (weights * loss.gradient(truth, log_odds)) @ inputs + current
        optimizer.step(moves, dict(enumerate(gradient.tolist())))
    fitted: Numbers = np.array(list(moves.values())) * _SPREADS
    return fitted.clip(-_LIMITS, _LIMITS)
