"""Fits the blend to how the models scored recent lessons before learning them."""

import math

import msgspec
import numpy as np

from spamd.model.blend import BAYES_WEIGHT, BIAS, least_caution
from spamd.model.scale import OPERATING_POINT
from spamd.model.state import Numbers, State

Outcome = tuple[float, float, float]  # Bayes, logistic regression, and the hints

WINDOW = 1000  # outcomes kept of each side
ENOUGH = 50
REFIT_EVERY = 100
UNFAIR = 0.25  # with a larger share of mistakes, the lessons were picked for being mistakes
DOUBTED = 0.9  # the share of spam that unknown ham may outscore, with no lesson of ham
DOUBT_FADES = 40  # lessons of ham for each factor of e by which that share falls
MOST_DOUBT = 10.0  # scales a limit in log-odds, so that spam far from all ham is still tagged
LEAST_DOUBT = 0.8  # of that limit, times the doubted share
LITTLE_HAM, HARDLY_ANY_HAM = 20, 30  # messages for each ham, between which the doubt is given up
_DOUBT_SAMPLE = 100
_STEPS = 25
_SPREADS = np.array([0.15, 0.05, 0.3])  # how far each weight and the bias are expected to move
_LIMITS = 3 * _SPREADS


class Window(msgspec.Struct):
    """For one label against ham: the latest outcomes of both, and what the fit adds to the plain mix."""

    ham: list[Outcome] = []
    other: list[Outcome] = []
    fit: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Calibration:
    """Both sides weigh the same in the fit, so a score does not depend on which one is taught more."""

    def __init__(self, state: State, windows: list[Window]) -> None:
        self._state, self._windows = state, windows

    def note(self, label: int, outcomes: list[Outcome]) -> None:
        for other, (window, outcome) in enumerate(zip(self._windows, outcomes, strict=True), 1):
            if label in (0, other):
                side = window.other if label else window.ham
                side.append(outcome)
                del side[:-WINDOW]

    def refit(self) -> None:
        for window in self._windows:
            if min(len(window.ham), len(window.other)) >= ENOUGH:
                bayes, logistic, bias = _fitted(np.array(window.ham), np.array(window.other)).tolist()
                window.fit = bayes, logistic, bias

    def publish(self, wariness: float) -> None:
        """Hands the fit to scoring, with a share of the doubt from 0 to 1."""
        for index, window in enumerate(self._windows):
            bayes, logistic, bias = window.fit
            if wariness and window.other:
                bias -= wariness * self._doubt(window, self._state.taught.item(index + 1))
            self._state.blend[:, index] = bayes, logistic, bias

    def _doubt(self, window: Window, taught: float) -> float:
        """The log-odds that put the less spammy part of spam under the threshold.

        Ham of a kind that was never taught scores like that part. Ten lessons of ham cannot show how
        high one ham in a hundred scores, but the lessons of spam can.
        """
        ham, (bayes, logistic, bias) = self._state.taught.item(0), window.fit
        latest = window.other[max(len(window.other) // 2, len(window.other) - _DOUBT_SAMPLE) :]
        bayes, logistic = BAYES_WEIGHT + bayes, 1 + logistic
        scores = sorted([bayes * x + logistic * y + hint for x, y, hint in latest])
        share = DOUBTED * math.exp(-ham / DOUBT_FADES)
        excess = scores[int(len(scores) * share)] + BIAS + bias - least_caution(self._state) - OPERATING_POINT
        most = MOST_DOUBT * (1 + math.log(max(1.0, taught / ham))) / math.sqrt(ham + 5)
        return float(
            min(max(excess, most * share * LEAST_DOUBT), most)
        )  # few scores of spam can be low by chance


def wariness(state: State, steady: int) -> float:
    """How much of the doubt applies. `steady` is how many lessons the admin gave one at a time.

    Those show what mail the site gets, as a batch does not. Inferred ham has a caution of its own.
    """
    ham = state.taught.item(0)
    if not 0 < ham < 4 * DOUBT_FADES:
        return 0.0
    mixed = (HARDLY_ANY_HAM - steady / ham) / (HARDLY_ANY_HAM - LITTLE_HAM)
    return float(min(1.0, max(0.0, mixed)) * state.stated.item(0) / ham)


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
