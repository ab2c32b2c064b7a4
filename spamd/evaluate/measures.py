"""How good a run of verdicts was."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]

FALSE_POSITIVE_COST = 10  # in misses
_BINS = 10
_Z = 1.959964  # 95% of a normal distribution lies within it


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """What one scorer said of each message, in order."""

    is_spam: Flags  # in truth
    tagged: Flags
    log_odds: Numbers
    is_right: Flags  # the very label, which says more than `tagged` if there are more than two


@dataclass(frozen=True, slots=True)
class Measures:
    roca_error_percent: float | None  # (1-ROCA)%; None without both ham and spam
    false_positives: int
    ham: int
    missed: int
    spam: int
    cost: float  # per 1,000 messages
    calibration_error_percent: float
    log_loss: float
    accuracy_percent: float


def measure(run: Run) -> Measures:
    false_positives = int((run.tagged & ~run.is_spam).sum())
    missed = int((~run.tagged & run.is_spam).sum())
    return Measures(
        roca_error_percent=roca_error(run.is_spam, run.log_odds),
        false_positives=false_positives,
        ham=int((~run.is_spam).sum()),
        missed=missed,
        spam=int(run.is_spam.sum()),
        cost=1000 * (FALSE_POSITIVE_COST * false_positives + missed) / len(run.is_spam),
        calibration_error_percent=100 * calibration_error(run.is_spam, run.log_odds),
        log_loss=float(np.logaddexp(0, np.where(run.is_spam, -run.log_odds, run.log_odds)).mean()),
        accuracy_percent=100 * float(run.is_right.mean()),
    )


def roca_error(is_spam: Flags, scores: Numbers) -> float | None:
    """The percentage of (ham, spam) pairs in the wrong order. A tie counts half.

    >>> roca_error(np.array([False, False, True, True]), np.array([1.0, 3.0, 2.0, 4.0]))
    25.0
    """
    ham, spam = np.sort(scores[~is_spam]), scores[is_spam]
    if not (len(ham) and len(spam)):
        return None
    ordered = (np.searchsorted(ham, spam, "left").sum() + np.searchsorted(ham, spam, "right").sum()) / 2
    return float(100 * (1 - ordered / len(ham) / len(spam)))


def calibration_error(is_spam: Flags, log_odds: Numbers) -> float:
    """The mean gap between the claimed and the true share of spam, over ten bands of probability."""
    claimed = np.exp(-np.logaddexp(0, -log_odds))
    bands = np.minimum((claimed * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bands, claimed - is_spam)).sum() / len(claimed))


def interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval of a share. It stays honest when nothing was counted.

    >>> [round(x, 3) for x in interval(0, 100)]
    [0.0, 0.037]
    """
    centre = count + _Z**2 / 2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0.0, (centre - spread) / (total + _Z**2)), min(1.0, (centre + spread) / (total + _Z**2))
