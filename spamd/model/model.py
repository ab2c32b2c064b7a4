"""Scoring: naive Bayes, logistic regression, hints and taste, blended into log-odds."""

from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

import msgspec
import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats, joined
from spamd.model import readiness
from spamd.model.bayes import Bayes
from spamd.model.blend import Blend, Mix
from spamd.model.logistic import Logistic
from spamd.model.padding import Opening, spammiest_opening
from spamd.model.reading import Factors, Reading, summed
from spamd.model.scale import OPERATING_POINT
from spamd.model.state import Numbers, State
from spamd.model.taste import Taste

OPENING_GATE = OPERATING_POINT - 1  # an opening that scores less is ignored
PLAINLY_SPAM = OPERATING_POINT + 2  # so is the opening of a text that scores more


class Scores(msgspec.Struct, frozen=True, gc=False):
    """Log-odds of each label against ham, so the first of each is 0."""

    log_odds: tuple[float, ...]
    bayes: tuple[float, ...]
    logistic: tuple[float, ...]


class Contributions(msgspec.Struct, frozen=True, eq=False):
    """Shares of the log-odds, of shape (labels, features). With `constant` they add up to them."""

    bayes: Numbers
    logistic: Numbers
    hints: Numbers
    taste: Numbers
    constant: tuple[float, ...]
    opening: Opening | None  # set if the text was judged by its opening alone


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
        return self.score_all((features,), (user,))[0]

    def score_all(self, batch: Sequence[Features], users: Sequence[str | None]) -> list[Scores]:
        """The same scores as one at a time, for less work."""
        mixes, scores = self.blend.mixes(), []
        for whole, user in zip(self._read_all(batch), users, strict=True):
            reading = self.narrowed(whole, mixes, OPENING_GATE)
            log_odds = reading.log_odds(mixes)
            if (taste := self.taste.terms(whole.features, user)) is not None:
                log_odds = [x + own for x, own in zip(log_odds, taste.sum(axis=1).tolist(), strict=True)]
            bayes, logistic = [0.0], [0.0]
            for sums in reading.sums:
                bayes.append(sums.bayes)
                logistic.append(sums.logistic)
            scores.append(Scores((0.0, *log_odds), tuple(bayes), tuple(logistic)))
        return scores

    def contributions(self, features: Features, user: str | None = None) -> Contributions:
        mixes = self.blend.mixes()
        reading = self.narrowed(self.read(features), mixes, OPENING_GATE)
        shares = np.zeros((4, len(self.labels), len(features.keys)))
        bayes, logistic, hints, taste = shares
        for label, (mix, sums) in enumerate(zip(mixes, reading.sums, strict=True), 1):
            bayes[label] = mix.bayes * sums.bayes_terms
            logistic[label] = mix.logistic * sums.logistic_terms
            hints[label, features.hints.indexes] = mix.hint * np.array(reading.features.hints.log_odds)
        if (own := self.taste.terms(features, user)) is not None:
            taste[1:] = own
        constant = np.array(self.score(features, user).log_odds) - shares.sum(axis=(0, 2))
        return Contributions(bayes, logistic, hints, taste, tuple(constant.tolist()), reading.opening)

    def read(self, features: Features, leave_out: tuple[int, float] | None = None) -> Reading:
        """`leave_out` is the label and weight with which this very message has been counted."""
        columns = self._columns(features)
        counts: list[Floats] | Floats = columns
        if leave_out:
            label, weight = leave_out
            counts = list(columns[: len(self.labels)])
            own = weight if features.counts is None else weight * features.counts
            counts[label] = np.maximum(counts[label] - own, 0)
        factors = self._factors(features, columns, self.bayes.log_ratios(counts))
        return Reading(features, columns, list(starmap(summed, factors)))

    def _read_all(self, batch: Sequence[Features]) -> list[Reading]:
        """What holds feature by feature is worked out for all the messages at once."""
        if len(batch) == 1:
            return [self.read(batch[0])]
        whole = joined(batch)
        columns = self._columns(whole)
        factors, readings, end = self._factors(whole, columns, self.bayes.log_ratios(columns)), [], 0
        for features in batch:
            own = slice(end, end := end + len(features.keys))
            sums = [
                summed(ratios[own], amounts[own], inputs[own], weights[own], prior, bias)
                for ratios, amounts, inputs, weights, prior, bias in factors
            ]
            readings.append(Reading(features, columns[:, own], sums))
        return readings

    def narrowed(self, reading: Reading, mixes: list[Mix], gate: float) -> Reading:
        """The text's opening, if that is spammier than both the whole and `gate`; else the whole."""
        features, sums = reading.features, reading.sums[0]
        if features.stages is None or not self._guards_openings:
            return reading
        if (whole := sums.blended(mixes[0], features.hints.total)) > PLAINLY_SPAM:
            return reading
        opening = spammiest_opening(features, sums.bayes_terms, sums.logistic_terms, mixes[0])
        if opening.log_odds <= max(gate, whole):
            return reading
        features = features.up_to(opening.stage)
        factors = self._factors(features, reading.columns, [x.log_ratios for x in reading.sums])
        return Reading(features, reading.columns, list(starmap(summed, factors)), opening)

    def _columns(self, features: Features) -> Floats:
        return self.state.table.take(features.keys >> self.state.shift, axis=0).T

    def _factors(self, features: Features, columns: Floats, log_ratios: list[Floats]) -> list[Factors]:
        amounts, priors, factors = self.bayes.amounts(features), self.bayes.log_priors(), []
        for index, ratios in enumerate(log_ratios):
            inputs, weights = (
                self.logistic.inputs(features, ratios),
                self.logistic.weights(columns, index + 1),
            )
            factors.append((ratios, amounts, inputs, weights, priors[index], self.state.bias.item(index)))
        return factors
