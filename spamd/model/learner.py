"""Learning. The result depends only on the lessons, their order and their times."""

import random
from collections.abc import Callable, Mapping

import msgspec
import numpy as np

from spamd.features.vector import Features
from spamd.lesson import DAY, Source
from spamd.model.calibration import REFIT_EVERY, Calibration, Window, wariness
from spamd.model.logistic import errors_of
from spamd.model.memory import Kept, Memory
from spamd.model.model import Model
from spamd.model.readiness import FROM_ADMIN, OF_EACH
from spamd.model.reading import Reading
from spamd.model.scale import OPERATING_POINT
from spamd.model.voices import Voices

VERSION = "5"  # raise it with any change to what a lesson does, so that models are rebuilt

MARGIN = 1.0
REPORT_WEIGHT = 2.0  # a report stands for the like mistakes that nobody reported
HAM_OPENING_GATE = 1.0  # from these log-odds, good mail's opening is what needs learning
HEARD = 0.5  # the voice from which a report replaces what others taught, and is rehearsed
TASTE_MARGIN = 3.0
BATCH_GAP = 60.0  # seconds; lessons that follow each other sooner are of one batch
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
    windows: list[Window]
    voices: Voices
    discounted: dict[int, float] = {}  # by position, the reports that naive Bayes counted in part
    lessons: int = 0
    steps: int = 0
    steady: int = 0  # lessons that the admin gave one at a time
    faded_at: float | None = None
    lessons_when_faded: int = 0


class Learner:
    def __init__(self, model: Model, recall: Callable[[int], Features | None]) -> None:
        """`recall` gives the features of the lesson at an earlier position, or None if it is gone."""
        self._model, self._recall = model, recall
        memory = Memory.empty(len(model.labels))
        self._resume(_Progress(memory, [Window() for _ in model.labels[1:]], Voices()))

    def dump(self) -> dict[str, bytes]:
        return self._model.state.dump() | {"progress": msgspec.msgpack.encode(self._progress)}

    def load(self, parts: Mapping[str, bytes]) -> None:
        self._model.load(parts)
        self._resume(msgspec.msgpack.decode(parts["progress"], type=_Progress))

    def _resume(self, progress: _Progress) -> None:
        self._progress = progress
        self._calibration = Calibration(self._model.state, progress.windows)

    def learn(self, example: Example, replaces: Example | None = None) -> bool:
        """Whether the model had this lesson right beforehand."""
        model, progress, label = self._model, self._progress, self._model.labels.index(example.label)
        progress.lessons += 1
        self._fade(example.time)
        reading = model.read(example.features)
        support = _support(reading.log_odds(model.blend.mixes()), label)
        voice = self._voice(example, label, support)
        if replaces and (voice >= HEARD or replaces.user == example.user):
            self._take_back(replaces)
            reading = model.read(example.features)
        self._tally(example, voice)
        if voice < 1:
            progress.discounted[example.position] = voice
            if len(progress.discounted) > _MAX_DISCOUNTED:
                del progress.discounted[next(iter(progress.discounted))]
        if voice:
            weight = voice * (REPORT_WEIGHT if example.source is Source.REPORT else 1)
            self._share(reading, label, Kept(example.position, weight, voice))
        if example.source is Source.REPORT and example.user and not progress.voices.is_single:
            self._suit(example.features, label, example.user)
        return support > 0

    def _voice(self, example: Example, label: int, support: float) -> float:
        """The lesson's weight in the shared model. A model that hardly knows the label cannot object."""
        model, voices = self._model, self._progress.voices
        voices.hear(example.source, example.user)
        can_object = model.ready and model.state.taught[label] >= OF_EACH
        if example.source is Source.REPORT and example.user and can_object and not voices.is_single:
            return voices.weigh(example.user, support, label == 0, example.time)
        return 1.0

    def _tally(self, example: Example, change: float) -> None:
        state, label = self._model.state, self._model.labels.index(example.label)
        if change > 0 and example.source in FROM_ADMIN:
            first = state.given_between[0] if state.given.any() else example.time
            self._progress.steady += example.time - state.given_between.item(1) >= BATCH_GAP
            state.given_between[:] = first, example.time
        for tally, applies in (
            (state.taught, True),
            (state.stated, not example.source.is_inferred),
            (state.given, example.source in FROM_ADMIN),
        ):
            tally[label] = max(0, tally[label] + change * applies)

    def _take_back(self, example: Example) -> None:
        """Its counts go, and it is not rehearsed again. The lesson that replaces it undoes its steps."""
        label = self._model.labels.index(example.label)
        voice = self._progress.discounted.pop(example.position, 1.0)
        entry = self._progress.memory.drop(label, example.position)
        self._tally(example, -voice)
        self._model.bayes.count(example.features, label, -(entry.counted if entry else voice))

    def _share(self, reading: Reading, label: int, entry: Kept) -> None:
        model, progress = self._model, self._progress
        is_heard = entry.counted >= HEARD
        if not model.blend.is_on or sum(lessons := model.state.lessons.tolist()) > lessons[label]:
            self._step(reading, label, entry.weight, is_new=is_heard)
            if is_heard:
                progress.memory.add(label, entry)
        else:
            progress.memory.postpone(label, entry)
        model.bayes.count(reading.features, label, entry.counted)
        if is_heard and model.settings.replay:
            self._rehearse(label)
        if progress.lessons % REFIT_EVERY == 0:
            self._calibration.refit()
        self._calibration.publish(wariness(model.state, progress.steady) if model.ready else 0.0)

    def _rehearse(self, after: int) -> None:
        chance = random.Random(self._progress.lessons)
        for label, entry, is_new in self._progress.memory.pick(after, self._model.settings.replay, chance):
            if features := self._recall(entry.position):
                self._step(self._model.read(features, (label, entry.counted)), label, entry.weight, is_new)

    def _step(self, reading: Reading, label: int, weight: float, is_new: bool) -> None:
        model, plain = self._model, self._model.blend.plain
        log_odds = [sums.logistic for sums in reading.sums]
        if model.blend.is_on:
            if is_new:
                hint, pairs = reading.features.hints.total, zip(reading.sums, plain, strict=True)
                self._calibration.note(label, [(x.bayes, x.logistic, mix.hint * hint) for x, mix in pairs])
            if not label:
                reading = model.narrowed(reading, plain, HAM_OPENING_GATE)
            log_odds = reading.log_odds(plain)
        errors = errors_of(log_odds, label, MARGIN if model.logistic.is_adaptive else 0.0)
        self._progress.steps += 1
        keys, inputs = reading.features.keys, [sums.inputs for sums in reading.sums]
        model.logistic.step(keys, reading.columns, inputs, errors, weight, self._progress.steps)

    def _suit(self, features: Features, label: int, user: str) -> None:
        """Gives the user weights of their own, if the shared model still does not agree with them."""
        model = self._model
        log_odds = np.array(model.score(features, user).log_odds)
        log_odds[1:] -= OPERATING_POINT
        if _support(log_odds[1:].tolist(), label) < 0:
            changes = np.zeros(len(log_odds))
            changes[label] = TASTE_MARGIN - _support(log_odds[1:].tolist(), label)
            seen = model.read(features).columns[: len(log_odds)].sum(axis=0)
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
            for part in (self._model.state, progress.memory, progress.voices):
                part.fade(0.5**half_lives)


def _support(log_odds: list[float], label: int) -> float:
    """How far a label is ahead of its best rival."""
    rivals = [0.0, *log_odds]
    return rivals.pop(label) - max(rivals)
