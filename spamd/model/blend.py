"""How the site's two models, the starter and the hints are weighed into one log-odds.

A site's lessons are a sample of its mail, often a small or a narrow one. So what they say about a message
counts by its credibility, which is the one margin for uncertainty.
"""

import math

import msgspec

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features
from spamd.lesson import SPAM
from spamd.model.reading import Reading, Sums
from spamd.model.state import State

BAYES_WEIGHT = 0.4  # beside logistic regression's 1
STARTER_LESSONS = 170  # of ham just like a message, at which the starter keeps half of its weight
STARTER_CREDIT = 6.0  # the most log-odds that it gives for ham, since spam borrows good wording
STARTER_IN_PASSAGE = 0.5  # its weight there, since it was fitted to whole texts
WITHOUT_STARTER = -3.0  # log-odds that stand in for its word on good mail, until there is enough of that
UNTAUGHT = -30.0  # the log-odds of a further label that has no lesson


class Mix(msgspec.Struct, frozen=True, gc=False):
    """The weights of each part, for one label against ham."""

    lessons: float
    hints: float = 0.0
    starter: float = 0.0
    bias: float = 0.0

    def of_lessons(self, sums: Sums) -> float:
        return self.lessons * sums.together + self.bias

    def log_odds(self, features: Features, sums: Sums) -> float:
        return self.of_lessons(sums) + self.hints * features.hinted + self.starter * features.opinion


class Blend:
    def __init__(self, settings: ModelSettings, state: State, labels: tuple[str, ...]) -> None:
        self._state = state
        self.is_on = settings.use == "blend"
        self.of_bayes = BAYES_WEIGHT if self.is_on else float(settings.use == "bayes")
        self.of_logistic = float(settings.use != "bayes")
        self._is_spam = [label == SPAM for label in labels[1:]]

    def mixes(self, reading: Reading, familiarity: float) -> list[Mix]:
        """For each label after the first."""
        if not self.is_on:
            return [Mix(1.0)] * len(reading.sums)
        bearing = self._state.taught.item(0) * familiarity**4  # few lessons bear on half-familiar mail
        starter = _saturation(reading.features.opinion) / (1 + bearing / STARTER_LESSONS)
        return [self._mix(n, x.together, familiarity, starter) for n, x in enumerate(reading.sums, 1)]

    def for_passage(self, familiarity: float) -> Mix:
        """For the second label, if the lessons speak for it."""
        return self._mix(1, math.inf, familiarity, STARTER_IN_PASSAGE)

    def _mix(self, label: int, of_lessons: float, familiarity: float, starter: float) -> Mix:
        state, is_spam = self._state, self._is_spam[label - 1]
        ham, other = state.taught.item(0), state.taught.item(label)
        if not (ham and other):  # one side alone tells nothing
            bias = 0.0 if is_spam or len(self._is_spam) == 1 else UNTAUGHT
            return Mix(0.0, is_spam, is_spam * starter, bias)
        has_starter = is_spam and state.has_starter.item(0)
        bias = 0.0 if has_starter else WITHOUT_STARTER * math.cbrt(1 - _enough(ham, other))
        return Mix(credibility(of_lessons, familiarity, ham, other), is_spam, is_spam * starter, bias)


def credibility(log_odds: float, familiarity: float, ham: float, other: float) -> float:
    """The share of the lessons' log-odds that counts, given so many lessons of ham and of the other label.

    They speak for a message as far as the site's ham has shown it. To speak against one they need less of
    that, since spam is unlike ham, but they need enough ham to have something to tell it from.
    """
    if log_odds <= 0:
        return familiarity
    return math.cbrt(familiarity) * _enough(ham, other)


def _enough(ham: float, other: float) -> float:
    return ham / (ham + math.sqrt(other + 1))


def _saturation(log_odds: float) -> float:
    """The factor that keeps the starter's log-odds above -STARTER_CREDIT."""
    depth = -log_odds / STARTER_CREDIT
    return math.tanh(depth) / depth if depth > 0 else 1.0
