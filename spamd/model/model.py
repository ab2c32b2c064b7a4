"""Scoring: naive Bayes, logistic regression, hints and taste, blended into log-odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats, Opening
from spamd.model import readiness
from spamd.model.bayes import Bayes
from spamd.model.blend import Blend, Mix
from spamd.model.logistic import Logistic
from spamd.model.padding import handicap, spammiest_opening
from spamd.model.scale import OPERATING_POINT
from spamd.model.state import Numbers, State
from spamd.model.taste import Taste

OPENING_GATE = OPERATING_POINT - 1  # an opening that scores less is ignored


@dataclass(frozen=True, slots=True)
class Scores:
    """Log-odds of each label against ham, so the first of each is 0."""

    log_odds: tuple[float, ...]
    bayes: tuple[float, ...]
    logistic: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Contributions:
    """Shares of the log-odds, of shape (labels, features). With `constant` they add up to them."""

    bayes: Numbers
    logistic: Numbers
    hints: Numbers
    taste: Numbers
    constant: tuple[float, ...]
    opening: Opening | None  # set if the text was judged by its opening alone


class Reading(NamedTuple):
    """One look at the table for a message. Arrays have a row for each label after the first."""

    features: Features
    columns: Floats  # the features' rows of the table, transposed
    log_ratios: Floats
    amounts: Floats  # what naive Bayes multiplies them by
    inputs: Floats  # of logistic regression
    terms: Floats  # times its weights
    bayes: list[float]
    logistic: list[float]


class Model:
    """Reads a buffer that a Learner, perhaps in another process, writes."""

    def __init__(self, settings: ModelSettings, labels: tuple[str, ...], buffer: Any = None) -> None:
        self.settings, self.labels = settings, labels
        self.state = state = State(settings, len(labels), buffer)
        self.bayes, self.logistic = Bayes(settings, state), Logistic(settings, state)
        self.blend, self.taste = Blend(settings, state, labels), Taste(state)

    @staticmethod
    def size(settings: ModelSettings, labels: tuple[str, ...]) -> int:
        return State.size(settings, len(labels))

    def load(self, parts: Mapping[str, bytes]) -> None:
        self.state.load(parts)

    @property
    def needs(self) -> dict[str, int]:
        """How many more lessons of ham and of spam would make it ready."""
        return readiness.missing(self.state.taught.tolist(), self.state.given.tolist())

    @property
    def ready(self) -> bool:
        return not any(self.needs.values())

    def score(self, features: Features, user: str | None = None) -> Scores:
        mixes = self.blend.mixes()
        reading, opening = self._judged(features, mixes)
        log_odds = self.blended(reading, mixes, opening)
        if (taste := self.taste.terms(features, user)) is not None:
            log_odds = [x + own for x, own in zip(log_odds, taste.sum(axis=1).tolist(), strict=True)]
        return Scores((0.0, *log_odds), (0.0, *reading.bayes), (0.0, *reading.logistic))

    def contributions(self, features: Features, user: str | None = None) -> Contributions:
        mixes = self.blend.mixes()
        reading, opening = self._judged(features, mixes)
        shares = np.zeros((4, len(self.labels), len(features.keys)))
        bayes, logistic, hints, taste = shares[:, 1:]
        for label, mix in enumerate(mixes):
            bayes[label] = mix.bayes * reading.log_ratios[label] * reading.amounts
            logistic[label] = mix.logistic * reading.terms[label]
            for index, hint in reading.features.hints:
                hints[label, index] = mix.hint * hint
        if (own := self.taste.terms(features, user)) is not None:
            taste[:] = own
        constant = np.array(self.score(features, user).log_odds) - shares.sum(axis=(0, 2))
        return Contributions(shares[0], shares[1], shares[2], shares[3], tuple(constant.tolist()), opening)

    def read(self, features: Features, leave_out: tuple[int, float] | None = None) -> Reading:
        """`leave_out` is the label and weight with which this very message has been counted."""
        columns = self.state.table.take(features.keys >> self.state.shift, axis=0).T
        counts: Any = columns[: len(self.labels)]
        if leave_out:
            label, weight = leave_out
            counts = list(counts)
            own = weight if features.counts is None else weight * features.counts
            counts[label] = np.maximum(counts[label] - own, 0)
        return self.reread(features, columns, self.bayes.log_ratios(counts))

    def reread(self, features: Features, columns: Floats, log_ratios: Floats) -> Reading:
        amounts, inputs = self.bayes.amounts(features), self.logistic.inputs(features, log_ratios)
        terms = self.logistic.terms(columns, inputs)
        bayes = [
            float(x.dot(amounts)) + prior
            for x, prior in zip(log_ratios, self.bayes.log_priors(), strict=True)
        ]
        logistic = (terms.sum(axis=1) + self.state.bias).tolist()
        return Reading(features, columns, log_ratios, amounts, inputs, terms, bayes, logistic)

    def blended(self, reading: Reading, mixes: list[Mix], opening: Opening | None = None) -> list[float]:
        hint = reading.features.hint
        log_odds = [
            mix.bayes * bayes + mix.logistic * logistic + mix.hint * hint + mix.bias
            for mix, bayes, logistic in zip(mixes, reading.bayes, reading.logistic, strict=True)
        ]
        if opening:
            log_odds[0] -= handicap(opening)
        return log_odds

    def narrowed(self, reading: Reading, mixes: list[Mix], gate: float) -> tuple[Reading, Opening | None]:
        """The text's opening, if that is spammier than both the whole and `gate`; else the whole."""
        features = reading.features
        if not features.openings or self.settings.use != "blend" or self.settings.bayes != "balanced":
            return reading, None
        bayes_terms = reading.log_ratios[0] * reading.amounts
        opening, log_odds = spammiest_opening(features, bayes_terms, reading.terms[0], mixes[0])
        if log_odds <= max(gate, self.blended(reading, mixes)[0]):
            return reading, None
        return self.reread(features.cut(opening), reading.columns, reading.log_ratios), opening

    def _judged(self, features: Features, mixes: list[Mix]) -> tuple[Reading, Opening | None]:
        return self.narrowed(self.read(features), mixes, OPENING_GATE)
