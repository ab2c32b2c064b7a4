"""The model and its learner with no database around them, for experiments that need many runs."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from spamd.config.learning import ModelSettings
from spamd.evaluate.measures import Measures, Run, measure
from spamd.evaluate.simulation import MESSAGES_A_DAY
from spamd.features.vector import Features
from spamd.lesson import DAY, HAM, SPAM, Source
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.model.scale import OPERATING_POINT

Labelled = tuple[str, Features]


class Classroom:
    def __init__(
        self,
        settings: ModelSettings | None = None,
        labels: tuple[str, ...] = (HAM, SPAM),
        typical: Sequence[Features] = (),
    ) -> None:
        self.model = Model(settings or ModelSettings(), labels)
        self.given: list[Example] = []
        self.learner = Learner(self.model, lambda position: self.given[position].features, typical)
        self.typical = typical

    def teach(
        self,
        lessons: Iterable[Labelled],
        source: Source = Source.ADMIN,
        user: str | None = None,
        time: float = 0.0,
        replaces: Example | None = None,
    ) -> "Classroom":
        for label, features in lessons:
            self.given.append(Example(len(self.given), time, features, label, source, user))
            self.learner.learn(self.given[-1], replaces)
        return self

    def copy(self) -> "Classroom":
        twin = Classroom(self.model.settings, self.model.labels, self.typical)
        twin.given += self.given
        twin.learner.load(self.learner.dump())
        return twin

    def log_odds(self, features: Features, user: str | None = None) -> float:
        return self.model.score(features, user).log_odds[1]

    def tags(self, features: Features, user: str | None = None) -> bool:
        return self.model.ready and self.log_odds(features, user) >= OPERATING_POINT

    def examine(self, mail: Sequence[Labelled], user: str | None = None, learning: bool = False) -> Measures:
        """With `learning`, each message is taught once it has been scored."""
        log_odds, ready = [], []
        for label, features in mail:
            log_odds.append(self.log_odds(features, user))
            ready.append(self.model.ready)
            if learning:
                self.teach([(label, features)], time=len(self.given) * DAY / MESSAGES_A_DAY)
        is_spam, scores = np.array([label == SPAM for label, _ in mail]), np.array(log_odds)
        tagged = (scores >= OPERATING_POINT) & np.array(ready)
        return measure(Run(is_spam, tagged, scores, tagged == is_spam))


def drawn(mail: Sequence[Labelled], hams: int, spams: int, seed: int) -> list[Labelled]:
    """A random choice of so many of each, in mixed order."""
    chance, lessons = random.Random(seed), []
    for label, count in ((HAM, hams), (SPAM, spams)):
        lessons += chance.sample([x for x in mail if x[0] == label], count)
    chance.shuffle(lessons)
    return lessons


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
