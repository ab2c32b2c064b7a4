"""How the site's two models, the starter and the hints are weighed into one log-odds.

A site's lessons are a sample of its mail, often a small or a narrow one. So what they say against a message
counts by its credibility, which is the one margin for uncertainty.
"""

import math

import msgspec

from spamd.config.learning import ModelSettings
from spamd.lesson import SPAM
from spamd.model.reading import Reading, Sums
from spamd.model.state import State

BAYES_WEIGHT = 0.4
GAIN = 1.2  # on the site's models. It makes up for the margin on mail of ordinary familiarity
HALF_CREDIBLE = 2.0  # lessons of ham, times the root of the number of the other label's
STARTER_FADES = 0.75  # the share of its weight that the starter loses on wholly familiar mail
WITHOUT_STARTER = -1.0  # log-odds that stand in for its word on ordinary good mail
UNTAUGHT = -30.0  # the log-odds of a further label that has no lesson


class Mix(msgspec.Struct, frozen=True, gc=False):
    """The weights of each part, for one label against ham."""

    bayes: float
    logistic: float
    hints: float = 0.0
    starter: float = 0.0
    bias: float = 0.0

    def of_lessons(self, sums: Sums) -> float:
        return self.bayes * sums.bayes + self.logistic * sums.logistic + self.bias

    def built_in(self, reading: Reading) -> float:
        return self.hints * reading.hints + self.starter * reading.starter


class Blend:
    def __init__(self, settings: ModelSettings, state: State, labels: tuple[str, ...]) -> None:
        self._state = state
        self.is_on = settings.use == "blend"
        self._alone = Mix(settings.use == "bayes", settings.use == "logistic")
        self._is_spam = [label == SPAM for label in labels[1:]]

    def plain(self, reading: Reading) -> list[Mix]:
        """With no margin or calibration. Logistic regression learns what this mix gets wrong."""
        if not self.is_on:
            return [self._alone] * len(reading.sums)
        return [
            Mix(BAYES_WEIGHT, 1.0, is_spam, is_spam * (1 - STARTER_FADES * sums.familiarity**2))
            for is_spam, sums in zip(self._is_spam, reading.sums, strict=True)
        ]

    def mixes(self, reading: Reading) -> list[Mix]:
        """Calibrated, and with the margin: those that give the score."""
        if not self.is_on:
            return self.plain(reading)
        ham, *others = self._state.taught.tolist()
        mixes = []
        for plain, sums, taught, (bayes, logistic, bias) in zip(
            self.plain(reading), reading.sums, others, self._state.blend.T.tolist(), strict=True
        ):
            if ham and taught:
                bayes, logistic = bayes + GAIN * plain.bayes, logistic + GAIN * plain.logistic
                bias += 0 if self._state.has_starter.item(0) else WITHOUT_STARTER
                share = credibility(bayes * sums.bayes + logistic * sums.logistic + bias, sums, ham, taught)
                mixes.append(Mix(share * bayes, share * logistic, plain.hints, plain.starter, share * bias))
            else:  # one side alone tells nothing
                bias = 0 if plain.hints or len(others) == 1 else UNTAUGHT
                mixes.append(Mix(0, 0, plain.hints, plain.starter, bias))
        return mixes


def credibility(log_odds: float, sums: Sums, ham: float, other: float) -> float:
    """The share of the lessons' log-odds that counts, given so many lessons of ham and of the other label.

    It grows with the lessons of ham, and with how much of the message the lessons have shown. What speaks
    for ham counts in full, since tagging good mail is the worse mistake.
    """
    if log_odds <= 0:
        return 1.0
    return math.sqrt(sums.familiarity) * ham / (ham + HALF_CREDIBLE * math.sqrt(other + 1))


def blended(reading: Reading, mixes: list[Mix]) -> list[float]:
    """The log-odds of each label after the first."""
    log_odds = [x.of_lessons(sums) + x.built_in(reading) for x, sums in zip(mixes, reading.sums, strict=True)]
    log_odds[0] -= reading.handicap
    return log_odds
