"""The textbook experiment: train on a random part of a corpus, and test on the rest."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.evaluate.corpus import labels_of
from spamd.evaluate.sample import Sample
from spamd.failures import BadInput
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.lesson import Source
from spamd.mail.excerpt import Excerpt
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.service.scan.reading import Reader

Labelled = tuple[str, Features]


@dataclass(frozen=True, slots=True)
class Split:
    share: float = 0.8  # for training
    epochs: int = 1
    seeds: int = 5

    def training_size(self, total: int) -> int:
        size = round(self.share * total)
        if not 0 < size < total:
            raise BadInput(f"{total} messages are too few to split at {self.share:g}")
        return size


@dataclass(frozen=True, slots=True)
class Accuracy:
    """Percentages of the test part whose likeliest label was the true one."""

    by_seed: list[float]
    mean: float
    deviation: float | None  # the sample's standard deviation; None for one seed

    @staticmethod
    def of(by_seed: list[float]) -> "Accuracy":
        deviation = statistics.stdev(by_seed) if len(by_seed) > 1 else None
        return Accuracy(by_seed, statistics.fmean(by_seed), deviation)


def run_splits(
    corpus: Sequence[Sample],
    split: Split,
    settings: Settings,
    progress: Callable[[int], object] = lambda count: None,
) -> Accuracy:
    """Seed N divides a corpus the same way whatever the settings, so results can be paired."""
    size, labels = split.training_size(len(corpus)), labels_of(corpus)
    extractor, read = Extractor(settings.features), Reader(settings)
    labelled = [
        (x.label, extractor.extract(Excerpt(text=x.content) if isinstance(x.content, str) else read(x.raw())))
        for x in corpus
    ]
    by_seed = []
    for seed in range(split.seeds):
        chance = random.Random(seed)
        shuffled = chance.sample(labelled, len(labelled))
        model = Model(settings.model, labels)
        passes = [x for _ in range(split.epochs) for x in chance.sample(shuffled[:size], size)]
        _train(model, passes, extractor.typical_good_mail, progress)
        by_seed.append(_accuracy(model, shuffled[size:]))
    return Accuracy.of(by_seed)


def _train(
    model: Model, lessons: Sequence[Labelled], typical: Sequence[Features], progress: Callable[[int], object]
) -> None:
    learner = Learner(model, lambda position: lessons[position - 1][1], typical)
    for position, (label, features) in enumerate(lessons, 1):
        learner.learn(Example(position, 0.0, features, label, Source.IMPORT, None))
        progress(1)


def _accuracy(model: Model, tests: Sequence[Labelled]) -> float:
    right = 0
    for label, features in tests:
        log_odds = model.score(features).log_odds
        right += model.labels[log_odds.index(max(log_odds))] == label
    return 100 * right / len(tests)
