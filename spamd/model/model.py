"""Scoring: naive Bayes, logistic regression, hints and taste, blended into log-odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats
from spamd.model import readiness
from spamd.model.bayes import Bayes
from spamd.model.blend import Blend, Mix
from spamd.model.logistic import Logistic
from spamd.model.padding import Opening, spammiest_opening
from spamd.model.scale import OPERATING_POINT
from spamd.model.state import Numbers, State
from spamd.model.taste import Taste

OPENING_GATE = OPERATING_POINT - 1  # an opening that scores less is ignored
PLAINLY_SPAM = OPERATING_POINT + 2  # so is the opening of a text that scores more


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


class Sums(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What the two models make of a message, for one label against the first."""

    log_ratios: Floats
    amounts: Floats  # what naive Bayes multiplies them by
    inputs: Floats  # of logistic regression
    terms: Floats  # the inputs times their weights
    bayes: float
    logistic: float

    def blended(self, mix: Mix, hint: float) -> float:
        return mix.bayes * self.bayes + mix.logistic * self.logistic + mix.hint * hint + mix.bias


class Reading(msgspec.Struct, frozen=True, eq=False, gc=False):
    """One look at the table for a message."""

    features: Features
    columns: Floats  # the features' rows of the table, transposed
    sums: list[Sums]  # for each label after the first
    opening: Opening | None = None  # set if the features are those of the opening alone

    def log_odds(self, mixes: list[Mix]) -> list[float]:
        hint = self.features.hints.total
        log_odds = [sums.blended(mixes[label], hint) for label, sums in enumerate(self.sums)]
        if self.opening:
            log_odds[0] -= self.opening.handicap
        return log_odds


class Model:
    """Reads a buffer that a Learner, perhaps in another process, writes."""

    def __init__(self, settings: ModelSettings, labels: tuple[str, ...], buffer: Any = None) -> None:
        self.settings, self.labels = settings, labels
        self.state = state = State(settings, len(labels), buffer)
        self.bayes, self.logistic = Bayes(settings, state), Logistic(settings, state)
        self.blend, self.taste = Blend(settings, state, labels), Taste(state)
        self._ready = state.cached(lambda: not any(self.needs.values()))
        self._guards_openings = self.blend.is_on and settings.bayes == "balanced"

    @staticmethod
    def size(settings: ModelSettings, labels: tuple[str, ...]) -> int:
        return State.size(settings, len(labels))

    def load(self, parts: Mapping[str, bytes]) -> None:
        self.state.load(parts)

    @property
    def needs(self) -> dict[str, int]:
        """How many more lessons of ham and of spam would make it ready."""
        first, latest = self.state.given_between.tolist()
        return readiness.missing(self.state.taught.tolist(), self.state.given.tolist(), latest - first)

    @property
    def ready(self) -> bool:
        return self._ready()

    def score(self, features: Features, user: str | None = None) -> Scores:
        mixes = self.blend.mixes()
        reading = self.narrowed(self.read(features), mixes, OPENING_GATE)
        log_odds = reading.log_odds(mixes)
        if (taste := self.taste.terms(features, user)) is not None:
            log_odds = [x + own for x, own in zip(log_odds, taste.sum(axis=1).tolist(), strict=True)]
        bayes, logistic = [0.0], [0.0]
        for sums in reading.sums:
            bayes.append(sums.bayes)
            logistic.append(sums.logistic)
        return Scores((0.0, *log_odds), tuple(bayes), tuple(logistic))

    def contributions(self, features: Features, user: str | None = None) -> Contributions:
        mixes = self.blend.mixes()
        reading = self.narrowed(self.read(features), mixes, OPENING_GATE)
        shares = np.zeros((4, len(self.labels), len(features.keys)))
        bayes, logistic, hints, taste = shares
        for label, (mix, sums) in enumerate(zip(mixes, reading.sums, strict=True), 1):
            bayes[label] = mix.bayes * sums.log_ratios * sums.amounts
            logistic[label] = mix.logistic * sums.terms
            hints[label, features.hints.indexes] = mix.hint * reading.features.hints.log_odds
        if (own := self.taste.terms(features, user)) is not None:
            taste[1:] = own
        constant = np.array(self.score(features, user).log_odds) - shares.sum(axis=(0, 2))
        return Contributions(bayes, logistic, hints, taste, tuple(constant.tolist()), reading.opening)

    def read(self, features: Features, leave_out: tuple[int, float] | None = None) -> Reading:
        """`leave_out` is the label and weight with which this very message has been counted."""
        columns = self.state.table.take(features.keys >> self.state.shift, axis=0).T
        counts: Any = columns
        if leave_out:
            label, weight = leave_out
            counts = list(columns[: len(self.labels)])
            own = weight if features.counts is None else weight * features.counts
            counts[label] = np.maximum(counts[label] - own, 0)
        return Reading(features, columns, self._sums(features, columns, self.bayes.log_ratios(counts)))

    def narrowed(self, reading: Reading, mixes: list[Mix], gate: float) -> Reading:
        """The text's opening, if that is spammier than both the whole and `gate`; else the whole."""
        features, sums = reading.features, reading.sums[0]
        if features.stages is None or not self._guards_openings:
            return reading
        if (whole := sums.blended(mixes[0], features.hints.total)) > PLAINLY_SPAM:
            return reading
        opening = spammiest_opening(features, sums.log_ratios * sums.amounts, sums.terms, mixes[0])
        if opening.log_odds <= max(gate, whole):
            return reading
        features, log_ratios = features.up_to(opening.stage), [x.log_ratios for x in reading.sums]
        return Reading(features, reading.columns, self._sums(features, reading.columns, log_ratios), opening)

    def _sums(self, features: Features, columns: Floats, log_ratios: list[Floats]) -> list[Sums]:
        amounts, priors, sums = self.bayes.amounts(features), self.bayes.log_priors(), []
        for index, ratios in enumerate(log_ratios):
            inputs = self.logistic.inputs(features, ratios)
            terms = self.logistic.terms(columns, index + 1, inputs)
            bayes = float(ratios.dot(amounts)) + priors[index]
            logistic = float(np.add.reduce(terms)) + self.state.bias.item(index)
            sums.append(Sums(ratios, amounts, inputs, terms, bayes, logistic))
        return sums
