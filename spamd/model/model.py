"""Scoring: naive Bayes, logistic regression, the starter, hints and taste, blended into log-odds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats
from spamd.model import readiness
from spamd.model.bayes import Bayes
from spamd.model.blend import Blend, Mix
from spamd.model.logistic import Logistic
from spamd.model.padding import Passage, handicap, has_passage, is_boilerplate, spammiest_passage
from spamd.model.reading import Reading, Sums
from spamd.model.scale import OPERATING_POINT
from spamd.model.senders import SenderWeights
from spamd.model.state import Numbers, State
from spamd.model.strongest import pack_strongest
from spamd.model.taste import Taste


class Scores(msgspec.Struct, frozen=True, gc=False):
    """Log-odds of each label against ham, so the first of each is 0."""

    log_odds: tuple[float, ...]
    bayes: tuple[float, ...]
    logistic: tuple[float, ...]
    of_lessons: tuple[float, ...]  # the part of `log_odds` that the site taught
    strongest: bytes  # the features that weighed most for or against the likeliest label after ham


class Contributions(msgspec.Struct, frozen=True, eq=False):
    """Shares of the log-odds, of shape (labels, features). With `constant` they add up to them."""

    bayes: Numbers
    logistic: Numbers
    starter: Numbers
    hints: Numbers
    taste: Numbers
    of_origin: dict[str, float]  # for spam, by piece of evidence. They are part of `constant`
    constant: tuple[float, ...]
    is_by_passage: bool


class Decision(NamedTuple):
    """What the shared model makes of what a message says. The lists are for each label after the first."""

    mixes: list[Mix]
    log_odds: list[float]
    passage: Passage | None = None  # if it alone counts for spam


class Model:
    """Reads a buffer that a Learner, perhaps in another process, writes."""

    def __init__(self, settings: ModelSettings, labels: tuple[str, ...], buffer: Any = None) -> None:
        self.settings, self.labels = settings, labels
        self.state = state = State(settings, len(labels), buffer)
        self.bayes, self.logistic = Bayes(settings, state), Logistic(settings, state)
        self.blend, self.taste = Blend(settings, state, labels), Taste(state)
        self.senders = SenderWeights(state)
        self._guards_padding = self.blend.is_on and settings.bayes == "balanced"

    @staticmethod
    def size(settings: ModelSettings, labels: tuple[str, ...]) -> int:
        return State.size(settings, len(labels))

    def load(self, parts: Mapping[str, bytes]) -> None:
        self.state.load(parts)

    @property
    def needs(self) -> dict[str, int]:
        """How many more lessons of ham and of spam would make it ready."""
        ham, *others = self.state.taught.tolist()
        return readiness.needs(bool(self.state.has_starter.item(0)), ham, sum(others))

    @property
    def ready(self) -> bool:
        return not any(self.needs.values())

    def score(self, features: Features, user: str | None = None) -> Scores:
        reading = self.read(features)
        mixes, log_odds, passage = self.decide(reading)
        of_lessons = [mix.of_lessons(sums) for mix, sums in zip(mixes, reading.sums, strict=True)]
        if (taste := self.taste.terms(features, user)) is not None:
            own = taste.sum(axis=1, dtype=float)
            log_odds, of_lessons = (own + log_odds).tolist(), (own + of_lessons).tolist()
        by_piece = self.senders.terms(features.origin, log_odds[0], of_lessons[0])
        log_odds[0] += sum(by_piece.values())
        bayes, logistic = [x.bayes for x in reading.sums], [x.logistic for x in reading.sums]
        first = log_odds.index(max(log_odds))
        terms = self._terms(reading, first, mixes[first])
        if passage and not first:
            terms *= passage.factors(features)
        strongest = pack_strongest(features.keys, terms, [(x.key, own) for x, own in by_piece.items()])
        return Scores((0.0, *log_odds), (0.0, *bayes), (0.0, *logistic), (0.0, *of_lessons), strongest)

    def contributions(self, features: Features, user: str | None = None) -> Contributions:
        reading, scores = self.read(features), self.score(features, user)
        mixes, log_odds, passage = self.decide(reading)
        shares = np.zeros((5, len(self.labels), len(features.keys)))
        bayes, logistic, starter, hints, taste = shares
        for label, (mix, sums) in enumerate(zip(mixes, reading.sums, strict=True), 1):
            bayes[label] = mix.lessons * self.blend.of_bayes * sums.bayes_terms
            logistic[label] = mix.lessons * self.blend.of_logistic * sums.logistic_terms
            starter[label] = 0 if features.starter is None else mix.starter * features.starter
            hints[label] = 0 if features.hints is None else mix.hints * features.hints
        if passage:
            shares[:, 1] *= passage.factors(features)
        if (own := self.taste.terms(features, user)) is not None:
            taste[1:] = own
        constant = tuple((scores.log_odds - shares.sum(axis=(0, 2))).tolist())
        by_piece = self.senders.terms(
            features.origin, log_odds[0] + float(taste[1].sum()), scores.of_lessons[1]
        )
        of_origin = {piece.text: term for piece, term in by_piece.items()}
        return Contributions(bayes, logistic, starter, hints, taste, of_origin, constant, passage is not None)

    def read(self, features: Features, leave_out: tuple[int, float] | None = None) -> Reading:
        """`leave_out` is the label and weight with which this very message has been counted."""
        columns = self.state.table.take(features.keys >> self.state.shift, axis=0).T
        counts = columns[: len(self.labels)].copy()
        if leave_out:
            label, weight = leave_out
            own = weight if features.counts is None else weight * features.counts
            counts[label] = np.maximum(counts[label] - own, 0)
        amounts, priors, found = self.bayes.amounts(features), self.bayes.log_priors(), []
        for label, ratios in enumerate(self.bayes.log_ratios(counts), 1):
            inputs, weights = self.logistic.inputs(features, ratios), self.logistic.weights(columns, label)
            bayes = float(ratios.dot(amounts)) + priors[label - 1]
            logistic = float(inputs.dot(weights)) + self.state.bias.item(label - 1)
            together = self.blend.of_bayes * bayes + self.blend.of_logistic * logistic
            found.append(Sums(ratios, amounts, inputs, weights, bayes, logistic, together))
        return Reading(features, columns, counts, found)

    def decide(self, reading: Reading) -> Decision:
        """By the whole, or by a passage that is spam, and more so than the whole."""
        features, familiarity = reading.features, reading.familiarity()
        mixes = self.blend.mixes(reading, familiarity)
        log_odds = [mix.log_odds(features, sums) for mix, sums in zip(mixes, reading.sums, strict=True)]
        if self._guards(features):
            mix = self.blend.for_passage(familiarity)
            rest = mix.bias + mix.starter * features.leaning - handicap(reading.sums[0].bayes)
            least = max(OPERATING_POINT, log_odds[0]) - rest
            terms = self._terms(reading, 0, mix)
            passage = spammiest_passage(features, terms, least)
            if passage and not is_boilerplate(passage, reading, terms, self.state.lessons.item(0), least):
                return Decision([mix, *mixes[1:]], [passage.total + rest, *log_odds[1:]], passage)
        return Decision(mixes, log_odds)

    def is_mixed(self, features: Features, is_spam: bool, least: float) -> bool:
        """Whether a passage of the body has at least these log-odds against the verdict."""
        if not self._guards(features):
            return False
        reading = self.read(features)
        terms = self._terms(reading, 0, self.blend.for_passage(reading.familiarity()))
        return has_passage(features, -terms if is_spam else terms, least)

    def _guards(self, features: Features) -> bool:
        return features.has_passages and self._guards_padding

    def _terms(self, reading: Reading, index: int, mix: Mix) -> Floats:
        """Each feature's share of one label's log-odds."""
        features, terms = reading.features, reading.sums[index].bayes_terms
        terms *= self.blend.of_bayes
        if self.blend.of_logistic:
            terms += reading.sums[index].logistic_terms
        terms *= mix.lessons
        if features.starter is not None:
            terms += mix.starter * features.starter
        if features.hints is not None and mix.hints:
            terms += features.hints
        return terms
