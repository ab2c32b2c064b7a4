"""Scoring: naive Bayes, logistic regression, the starter, hints and taste, blended into log-odds."""

import functools
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.keys import HASH_MASK
from spamd.features.vector import Features, Floats
from spamd.model import padding, readiness
from spamd.model.bayes import Bayes
from spamd.model.blend import Blend, Mix, blended
from spamd.model.logistic import Logistic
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
        reading, mixes, log_odds = self.deciding(self.read(features))
        of_lessons = [mix.of_lessons(sums) for mix, sums in zip(mixes, reading.sums, strict=True)]
        if (taste := self.taste.terms(features, user)) is not None:
            own = taste.sum(axis=1, dtype=float)
            log_odds, of_lessons = (own + log_odds).tolist(), (own + of_lessons).tolist()
        by_piece = self.senders.terms(features.origin, log_odds[0], of_lessons[0])
        log_odds[0] += sum(by_piece.values())
        bayes, logistic = [x.bayes for x in reading.sums], [x.logistic for x in reading.sums]
        first = log_odds.index(max(log_odds))
        terms = functools.reduce(np.add, _terms(reading.features, mixes[first], reading.sums[first]).values())
        strongest = pack_strongest(
            reading.features.keys, terms, [(x.key, own) for x, own in by_piece.items()]
        )
        return Scores((0.0, *log_odds), (0.0, *bayes), (0.0, *logistic), (0.0, *of_lessons), strongest)

    def contributions(self, features: Features, user: str | None = None) -> Contributions:
        reading, mixes, log_odds = self.deciding(self.read(features))
        deciding = reading.features
        shares = np.zeros((4, len(self.labels), len(deciding.keys)))
        for label, (mix, sums) in enumerate(zip(mixes, reading.sums, strict=True), 1):
            for part, terms in _terms(deciding, mix, sums).items():
                shares[part, label] = terms
        if deciding is not features:
            shares = _onto(features, deciding, shares)
        taste = np.zeros(shares.shape[1:])
        if (own := self.taste.terms(features, user)) is not None:
            taste[1:] = own
        scores = self.score(features, user)
        constant = scores.log_odds - shares.sum(axis=(0, 2)) - taste.sum(axis=1)
        by_piece = self.senders.terms(
            features.origin, log_odds[0] + float(taste[1].sum()), scores.of_lessons[1]
        )
        of_origin = {piece.text: term for piece, term in by_piece.items()}
        bayes, logistic, starter, hints = shares
        return Contributions(
            bayes,
            logistic,
            starter,
            hints,
            taste,
            of_origin,
            tuple(constant.tolist()),
            deciding is not features,
        )

    def read(self, features: Features, leave_out: tuple[int, float] | None = None) -> Reading:
        """`leave_out` is the label and weight with which this very message has been counted."""
        columns = self.state.table.take(features.keys >> self.state.shift, axis=0).T
        counts = columns[: len(self.labels)].copy()
        if leave_out:
            label, weight = leave_out
            own = weight if features.counts is None else weight * features.counts
            counts[label] = np.maximum(counts[label] - own, 0)
        amounts, priors, found = self.bayes.amounts(features), self.bayes.log_priors(), []
        known = _familiarity(features.values, counts)
        for label, ratios in enumerate(self.bayes.log_ratios(counts), 1):
            inputs, weights = self.logistic.inputs(features, ratios), self.logistic.weights(columns, label)
            bayes = float(ratios.dot(amounts)) + priors[label - 1]
            logistic = float(inputs.dot(weights)) + self.state.bias.item(label - 1)
            found.append(
                Sums(ratios, amounts, inputs, weights, bayes, logistic, (known[0] + known[label]) / 2)
            )
        hints = 0.0 if features.hints is None else float(features.hints.sum())
        starter = 0.0 if features.starter is None else float(features.starter.dot(features.values))
        return Reading(features, columns, counts, found, hints, starter)

    def deciding(self, whole: Reading) -> tuple[Reading, list[Mix], list[float]]:
        """The whole, or a passage that is spam where the whole is not; with its mixes and log-odds."""
        log_odds = blended(whole, mixes := self.blend.mixes(whole))
        handicap = padding.handicap(whole.sums[0].bayes)
        least = OPERATING_POINT + handicap - padding.LEAST_HANDICAP  # the estimate is rough
        if log_odds[0] < OPERATING_POINT and (passage := self._passage(whole, handicap, least)):
            own_log_odds = blended(passage, own_mixes := self.blend.mixes(passage))
            if own_log_odds[0] >= OPERATING_POINT:
                return passage, own_mixes, own_log_odds
        return whole, mixes, log_odds

    def is_mixed(self, features: Features, bound: float) -> bool:
        """Whether the log-odds of spam are under the bound for the whole text, and over it for a passage."""
        whole = self.read(features)
        readings = (whole, self._passage(whole, 0.0, bound) or whole)
        low, high = (blended(x, self.blend.mixes(x))[0] for x in readings)
        return low < bound <= high

    def _passage(self, whole: Reading, handicap: float, least: float) -> Reading | None:
        features, sums, mix = whole.features, whole.sums[0], self.blend.plain(whole)[0]
        if not (features.with_passage and self._guards_padding):
            return None
        terms = sums.logistic_terms + mix.bayes * sums.bayes_terms
        if features.hints is not None:
            terms += features.hints
        if features.starter is not None:
            terms += mix.starter * features.starter * features.values
        passage = padding.spammiest_passage(features, terms, least)
        return None if passage is None else msgspec.structs.replace(self.read(passage), handicap=handicap)


def _onto(whole: Features, passage: Features, shares: Numbers) -> Numbers:
    """A passage's shares, at the places of the whole's features. Words cut by its edges have none."""
    _, there, here = np.intersect1d(whole.keys & HASH_MASK, passage.keys & HASH_MASK, return_indices=True)
    placed = np.zeros((*shares.shape[:-1], len(whole.keys)))
    placed[..., there] = shares[..., here]
    return placed


def _terms(features: Features, mix: Mix, sums: Sums) -> dict[int, Floats]:
    """Each feature's share of one label's log-odds, by the part's place in Contributions."""
    terms = {0: mix.bayes * sums.bayes_terms, 1: mix.logistic * sums.logistic_terms}
    if features.starter is not None:
        terms[2] = mix.starter * features.starter * features.values
    if features.hints is not None:
        terms[3] = mix.hints * features.hints
    return terms


def _familiarity(values: Floats, counts: Floats) -> list[float]:
    """For each label, the mean of n / (n + 1) over the features, where n lessons had the feature."""
    squares = values * values
    shares: list[float] = ((counts / (counts + 1)).dot(squares) / (squares.sum() or 1)).tolist()
    return shares
