"""Naive Bayes: how much likelier each feature is under each label than under the first."""

import math

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats
from spamd.model.state import State

EVENING = 0.7  # 1 would scale the counts as if every label had equally many lessons


class Bayes:
    def __init__(self, settings: ModelSettings, state: State) -> None:
        self._state = state
        self._smoothing = settings.smoothing
        self._is_multinomial = settings.bayes == "multinomial"

    def log_ratios(self, counts: Floats) -> Floats:
        """From counts of shape (labels, features), one row for each label after the first."""
        factors = self._factors()
        first = counts[0] + self._smoothing / factors[0]
        ratios = np.empty((len(counts) - 1, len(first)), np.float32)
        for label, ratio in enumerate(ratios, 1):
            np.add(counts[label], self._smoothing / factors[label], out=ratio)
            ratio /= first
            ratio *= factors[label] / factors[0]
        if self._is_multinomial:
            sizes = self._state.tokens + self._smoothing * (self._state.types[0] + 1)  # one unseen type
            ratios *= sizes[0] / sizes[1:, None]
        return np.log(ratios, out=ratios)

    def _factors(self) -> list[float]:
        lessons = self._state.lessons.tolist()
        if self._is_multinomial:
            return [1.0] * len(lessons)
        middle = math.sqrt((lessons[0] + 1) * (sum(lessons[1:]) + 1))
        return [(middle / (count + 1)) ** EVENING for count in lessons]

    def amounts(self, features: Features) -> Floats:
        """What each log ratio is multiplied by. Squared values make the sum a weighted mean."""
        if not self._is_multinomial:
            return features.values * features.values
        return np.ones(len(features.keys), np.float32) if features.counts is None else features.counts

    def log_priors(self) -> list[float]:
        lessons = self._state.lessons.tolist()
        if not self._is_multinomial:
            return [0.0] * (len(lessons) - 1)
        return [math.log(max(count, 1e-9) / max(lessons[0], 1e-9)) for count in lessons[1:]]

    def count(self, features: Features, label: int, weight: float) -> None:
        """A negative weight takes a lesson back."""
        state, rows = self._state, (features.keys >> self._state.shift).astype(np.intp)
        amounts = weight if features.counts is None else weight * features.counts
        column = state.table[:, label]
        if self._is_multinomial:
            state.types -= self._types_among(rows)
        column[rows] = np.maximum(column[rows] + amounts, 0)
        if self._is_multinomial:
            state.types += self._types_among(rows)
            state.tokens[label] = max(0, state.tokens[label] + np.broadcast_to(amounts, len(rows)).sum())
        state.lessons[label] = max(0, state.lessons[label] + weight)

    def _types_among(self, rows: np.ndarray) -> int:
        counts = self._state.table[np.unique(rows), : len(self._state.lessons)]
        return int(counts.any(axis=1).sum())
