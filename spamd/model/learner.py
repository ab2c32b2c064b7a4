"""Learning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from spamd.features.vector import Features
from spamd.lesson import Source
from spamd.model.model import Model

VERSION = "0"


@dataclass(frozen=True, slots=True)
class Example:
    position: int
    time: float
    features: Features
    label: str
    source: Source
    user: str | None


class Learner:
    def __init__(self, model: Model, recall: Callable[[int], Features | None]) -> None:
        self.model, self.recall = model, recall

    def learn(self, example: Example, replaces: Example | None = None) -> bool:
        """Whether the model had this lesson right beforehand."""
        model, label = self.model, self.model.labels.index(example.label)
        logits = np.array(model.score(example.features).logistic)
        error = -np.exp(logits - np.logaddexp.reduce(logits))
        error[label] += 1
        slots = example.features.keys >> 12
        model.table[slots, label] += 1
        model.table[slots, len(model.labels) :] += 4 * np.outer(example.features.values, error)
        model.lessons[label] += 1
        return int(logits.argmax()) == label

    def dump(self) -> dict[str, bytes]:
        return {"table": self.model.numbers.tobytes()}

    def load(self, parts: Mapping[str, bytes]) -> None:
        self.model.load(parts)
