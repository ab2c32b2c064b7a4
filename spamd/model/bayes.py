"""Naive Bayes: how much likelier each feature is under each label than under the first."""

import math

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features, Floats, Indexes
from spamd.model.state import State

EVENING = 0.7  # 1 would scale the counts as if every label had equally many lessons


class Bayes:
    def __init__(self, settings: ModelSettings, state: State) -> None:
        self._state = state
        self._smoothing = settings.smoothing
        self._is_multinomial = settings.bayes == "multinomial"
        self._constants = state.cached(self._derive_constants)
        self.log_priors = state.cached(self._derive_log_priors)

    def log_ratios(self, counts: Floats) -> list[Floats]:
        """From each label's counts of the features, one array for each label after the first."""
        pseudocounts, scales = self._constants()
        first = counts[0] + pseudocounts[0]
        ratios = []
        for label in range(1, len(pseudocounts)):
            ratio = counts[label] + pseudocounts[label]
            ratio /= first
            ratio *= scales[label]
            ratios.append(np.log(ratio, ratio))
        return ratios

    def _derive_constants(self) -> tuple[list[Floats], list[Floats]]:
        """For each label: what is added to its counts, and what they are then multiplied by."""
        state = self._state
        if self._is_multinomial:
            factors = [1.0] * len(state.lessons)
            scales = (1 / (state.tokens + self._smoothing * (state.types[0] + 1))).tolist()  # one unseen type
        else:
            lessons = state.lessons.tolist()
            middle = math.sqrt((lessons[0] + 1) * (sum(lessons[1:]) + 1))
            factors = scales = [(middle / (count + 1)) ** EVENING for count in lessons]
        added = [np.array(self._smoothing / x, np.float32) for x in factors]
        return added, [np.array(x / scales[0], np.float32) for x in scales]

    def amounts(self, features: Features) -> Floats:
        """What each log ratio is multiplied by. Squared values make the sum a weighted mean."""
        if not self._is_multinomial:
            return features.values * features.values
        return np.ones(len(features.keys), np.float32) if features.counts is None else features.counts

    def _derive_log_priors(self) -> list[float]:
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

    def _types_among(self, rows: Indexes) -> int:
        counts = self._state.table[np.unique(rows), : len(self._state.lessons)]
        return int(counts.any(axis=1).sum())
