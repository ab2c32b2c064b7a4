"""Learning. The result depends only on the lessons, their order and their times."""

import math
import random
from collections.abc import Callable, Mapping, Sequence

import msgspec
import numpy as np

from spamd.features.vector import Features, joined
from spamd.lesson import DAY, SPAM, Source
from spamd.model.fitting.memory import Kept, Memory
from spamd.model.fitting.trust import Trust
from spamd.model.logistic import errors_of
from spamd.model.model import Model
from spamd.model.readiness import OF_EACH
from spamd.model.reading import Reading
from spamd.model.scale import OPERATING_POINT

VERSION = "14"  # raise it with any change to what a lesson does, so that models are rebuilt

MARGIN = 3.2  # log-odds past the boundary to which logistic regression goes on learning
REPORT_WEIGHTS = 5.0, 1.5  # of the steps on a report of ham, and on any other; it stands for like mistakes
TYPICAL_WEIGHT = 0.6  # of a step on the starter's typical good mail, one of which goes with each lesson
TYPICAL_LEEWAY = 6.0  # log-odds that the site's lessons may hold against such mail
HEARD = 0.5  # the trust from which a lesson replaces what others taught, and is rehearsed
TASTE_MARGIN = 3.0  # log-odds past the threshold to which a user's taste takes a reported message
HALF_LIFE_LESSONS = 50_000  # keeps the table from filling up on a busy site
_FADE_STEP = 1 / 32  # of a half-life
_MAX_DISCOUNTED = 20_000


class Example(msgspec.Struct, frozen=True, eq=False, gc=False):
    position: int
    time: float
    features: Features
    label: str
    source: Source
    user: str | None


class _Progress(msgspec.Struct):
    """What learning needs and scoring does not."""

    memory: Memory
    trust: Trust
    discounted: dict[int, float] = {}  # by position, the lessons that naive Bayes counted in part
    lessons: int = 0
    steps: int = 0
    faded_at: float | None = None
    lessons_when_faded: int = 0


class Learner:
    def __init__(
        self, model: Model, recall: Callable[[int], Features | None], typical: Sequence[Features] = ()
    ) -> None:
        """`recall` gives the features of the lesson at an earlier position, or None if it is gone.

        `typical` is the starter's good mail, if there is a starter.
        """
        self._typical = typical if model.blend.is_on and model.labels[1] == SPAM else ()
        self._model, self._recall = model, recall
        self._begin()

    def _begin(self) -> None:
        self._progress = _Progress(Memory.empty(len(self._model.labels)), Trust())
        self._model.state.has_starter[0] = bool(self._typical)

    def clear(self) -> None:
        self._model.state.clear()
        self._begin()

    def dump(self) -> dict[str, bytes]:
        return self._model.state.dump() | {"progress": msgspec.msgpack.encode(self._progress)}

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._model.load(parts)
        self._progress = msgspec.msgpack.decode(parts["progress"], type=_Progress)

    def learn(self, example: Example, replaces: Example | None = None) -> bool:
        """Whether the model had this lesson right beforehand."""
        model, progress, label = self._model, self._progress, self._model.labels.index(example.label)
        progress.lessons += 1
        self._fade(example.time)
        reading = model.read(example.features)
        support = _support(model.decide(reading).log_odds, label)
        trust = self._trust(example, label, support)
        if replaces and (trust >= HEARD or replaces.user == example.user):
            self._take_back(replaces)
            reading = model.read(example.features)
        model.state.taught[label] += trust
        model.senders.count(example.features.origin, label, trust)
        if trust < 1:
            progress.discounted[example.position] = trust
            if len(progress.discounted) > _MAX_DISCOUNTED:
                del progress.discounted[next(iter(progress.discounted))]
        weight = trust * (REPORT_WEIGHTS[label > 0] if example.source is Source.REPORT else 1)
        self._share(example.features, reading, label, Kept(example.position, weight, trust))
        # A close miss shows no taste, and weights of one's own against such mail would reach good mail too.
        is_taste = trust < HEARD and (label == 0 or support < -TASTE_MARGIN)
        if example.source is Source.REPORT and example.user and is_taste:
            self._suit(example.features, label, example.user)
        return support > 0

    def _trust(self, example: Example, label: int, support: float) -> float:
        """The lesson's weight in the shared model, which cannot object to a label that it hardly knows."""
        model = self._model
        if example.user is None or not model.ready or (label > 1 and model.state.taught[label] < OF_EACH):
            return 1.0
        starter = example.features.opinion
        second = starter if label == 1 and starter else -math.inf
        return self._progress.trust.weigh(
            example.user, support, label == 0, example.source, example.time, second
        )

    def _take_back(self, example: Example) -> None:
        """Its counts go, and it is not rehearsed again. The lesson that replaces it undoes its steps."""
        label, taught = self._model.labels.index(example.label), self._model.state.taught
        trust = self._progress.discounted.pop(example.position, 1.0)
        kept = self._progress.memory.drop(label, example.position)
        taught[label] = max(0, taught[label] - trust)
        counted = kept.counted if kept else trust
        self._model.bayes.count(example.features, label, -counted)
        self._model.senders.count(example.features.origin, label, -counted)

    def _share(self, features: Features, reading: Reading, label: int, kept: Kept) -> None:
        model, progress = self._model, self._progress
        is_heard = kept.counted >= HEARD
        if not model.blend.is_on or sum(lessons := model.state.lessons.tolist()) > lessons[label]:
            self._step(reading, label, kept.weight)
            if is_heard:
                progress.memory.add(label, kept)
        elif is_heard:  # logistic regression has nothing to tell it from yet
            progress.memory.postpone(label, kept)
        model.bayes.count(features, label, kept.counted)
        self._rehearse(label, reading, kept.counted)

    def _rehearse(self, after: int, latest: Reading, trust: float) -> None:
        chance = random.Random(self._progress.lessons)
        for label, kept in self._progress.memory.pick(after, self._model.settings.replay, chance):
            if features := self._recall(kept.position):
                self._step(self._model.read(features, (label, kept.counted)), label, kept.weight)
        if self._typical and latest.features.starter is not None and self._model.state.lessons[:2].all():
            # Where a site's ham is of few kinds, this keeps ordinary wording from becoming a sign of spam.
            reading = self._model.read(_dressed(chance.choice(self._typical), latest))
            self._step(reading, 0, TYPICAL_WEIGHT * trust, TYPICAL_LEEWAY)

    def _step(self, reading: Reading, label: int, weight: float, leeway: float = 0.0) -> None:
        """Lessons must get a message right with no help from built-in knowledge, and against a wrong hint."""
        model, hinted = self._model, reading.features.hinted
        log_odds = [sums.together if model.blend.is_on else sums.logistic for sums in reading.sums]
        if model.blend.is_on and model.labels[1] == SPAM:
            log_odds[0] += (min(hinted, 0) if label == 1 else max(hinted, 0)) - leeway
        errors = errors_of(log_odds, label, MARGIN if model.logistic.is_adaptive else 0.0)
        self._progress.steps += 1
        keys, inputs = reading.features.keys, [sums.inputs for sums in reading.sums]
        model.logistic.step(keys, reading.columns, inputs, errors, weight, self._progress.steps)

    def _suit(self, features: Features, label: int, user: str) -> None:
        """Gives the user weights of their own, if the shared model still does not agree with them."""
        model = self._model
        if label:  # the report ends the sender's credit, so the taste need not outweigh that
            features = msgspec.structs.replace(features, origin=features.origin.without_credit())
        log_odds = np.array(model.score(features, user).log_odds)
        log_odds[1:] -= OPERATING_POINT
        if _support(log_odds[1:].tolist(), label) < 0:
            changes = np.zeros(len(log_odds))
            changes[label] = TASTE_MARGIN - _support(log_odds[1:].tolist(), label)
            seen = model.read(features).counts.sum(axis=0)
            model.taste.move(features, user, (changes[1:] - changes[0]).tolist(), seen)

    def _fade(self, time: float) -> None:
        progress, half_life = self._progress, self._model.settings.half_life_days
        if progress.faded_at is None:
            progress.faded_at = time
        if half_life is None:
            return
        by_lessons = (progress.lessons - progress.lessons_when_faded) / HALF_LIFE_LESSONS
        half_lives = max((time - progress.faded_at) / (half_life * DAY), by_lessons)
        if half_lives >= _FADE_STEP:
            progress.faded_at, progress.lessons_when_faded = max(time, progress.faded_at), progress.lessons
            self._model.state.fade(0.5**half_lives)
            progress.memory.fade(0.5**half_lives)


def _dressed(text: Features, lesson: Reading) -> Features:
    """A text with those of a lesson's other features that both ham and spam have had."""
    own = lesson.features
    shared = (own.blocks() == 0) & (lesson.counts[:2] >= 1).all(axis=0)
    return joined((text, Features(own.keys[shared], own.values[shared])))


def _support(log_odds: list[float], label: int) -> float:
    """How far a label is ahead of its best rival."""
    rivals = [0.0, *log_odds]
    return rivals.pop(label) - max(rivals)
