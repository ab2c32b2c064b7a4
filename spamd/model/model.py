"""Scoring."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.features.vector import Features


@dataclass(frozen=True, slots=True)
class Scores:
    """Log-odds of each label against ham, so the first of each is 0."""

    log_odds: tuple[float, ...]
    bayes: tuple[float, ...]
    logistic: tuple[float, ...]


class Model:
    def __init__(self, settings: ModelSettings, labels: tuple[str, ...], buffer: Any = None) -> None:
        self.settings, self.labels = settings, labels
        size = self.size(settings, labels)
        self.numbers = (
            np.zeros(size // 4, np.float32)
            if buffer is None
            else np.frombuffer(buffer, np.float32, size // 4)
        )
        self.table = self.numbers.reshape(-1, 2 * len(labels))
        self.lessons = self.table[-1, : len(labels)]

    @staticmethod
    def size(settings: ModelSettings, labels: tuple[str, ...]) -> int:
        return ((1 << 20) + 1) * 8 * len(labels)

    @property
    def ready(self) -> bool:
        return not any(self.needs.values())

    @property
    def needs(self) -> dict[str, int]:
        """How many more lessons of ham and of spam would make it ready."""
        return {label: max(0, 10 - int(n)) for label, n in zip(self.labels[:2], self.lessons, strict=False)}

    def score(self, features: Features, user: str | None = None) -> Scores:
        rows = self.table.take(features.keys >> 12, axis=0)
        k = len(self.labels)
        logs = np.log(rows[:, :k] + 1).mean(axis=0)
        logits = features.values @ rows[:, k:]
        logistic = tuple((logits - logits[0]).tolist())
        return Scores(logistic, tuple((logs - logs[0]).tolist()), logistic)

    def load(self, parts: Mapping[str, bytes]) -> None:
        self.numbers[:] = np.frombuffer(parts["table"], np.float32)
