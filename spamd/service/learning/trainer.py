"""Keeps one model equal to the lesson log: loads a checkpoint, and learns what came after it."""

import hashlib
import logging
from collections import OrderedDict
from collections.abc import Callable

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.model import learner
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.store.log.checkpoints import DamagedCheckpoint, SavedModel
from spamd.store.records import Head, Lesson, name_damage
from spamd.store.store import Store

log = logging.getLogger(__name__)

CACHED = 2500
BATCH = 100


class Trainer:
    def __init__(self, settings: Settings, store: Store, model: Model | None = None) -> None:
        """A model that is passed in must be untrained."""
        self.model = model or Model(settings.model, settings.label_names)
        self.at = self.saved = self.head = Head(-1, 0)  # the model, its last checkpoint, and the log
        self.on_lesson: Callable[[Lesson, bool], object] = lambda lesson, was_right: None
        self._store = store
        self._is_spoiled = False
        self._labels = settings.label_names
        self._extractor = Extractor(settings.features)
        self._learner = Learner(self.model, self._recall, self._extractor.typical_good_mail)
        self._cache: OrderedDict[int, Features] = OrderedDict()
        recipe = (learner.VERSION, self._extractor.version, self._labels, settings.features, settings.model)
        self._version = hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:16]

    @property
    def is_outdated(self) -> bool:
        """Only a new trainer can match the log, mostly because lessons have left it."""
        return self._is_spoiled or self.at.epoch != self.head.epoch

    @property
    def behind(self) -> int:
        return max(0, self.head.position - self.at.position)

    def load(self, outdated_too: bool = False) -> bool:
        """Starts from the newest sound checkpoint. If there is none, from nothing, and returns False."""
        self.head = self._store.feed.head()
        for saved in self._store.feed.checkpoints(self._version):
            if (outdated_too or saved.head.epoch == self.head.epoch) and self._resume(saved):
                self.at = self.saved = saved.head
                return True
        self.at = Head(self.head.epoch, 0)
        return False

    def _resume(self, saved: SavedModel) -> bool:
        try:
            self._learner.load(saved)
        except DamagedCheckpoint:
            log.warning(
                "the checkpoint at lesson %s is damaged; using an earlier one or the log", saved.head.position
            )
            self._learner.clear()
            return False
        return True

    def step(self) -> int:
        """Learns the next batch, and returns how many positions that advanced."""
        start = self.at
        self.head, lessons = self._store.feed.after(start.position, BATCH)
        if self.head != start and not self.is_outdated:  # a failover may have lost lessons that we know
            self._is_spoiled = not self._store.feed.holds(start)
        for lesson in lessons:
            if example := self._example(lesson):
                self._learn(lesson, example)
            self.at = Head(start.epoch, lesson.position, lesson.stamp)
        if not lessons and self.behind:  # the last positions were taken back, or are damaged
            self.at = self.head._replace(epoch=start.epoch)
        return self.at.position - start.position

    def drop_cache(self) -> bool:
        """It takes tens of megabytes, and pays only while lessons come in a row. False if it was empty."""
        had_any = bool(self._cache)
        self._cache.clear()
        return had_any

    def save(self, now: float) -> None:
        if self.at != self.saved and self.at.position and not self.is_outdated:
            self._store.checkpoints.save(self.at, self._version, self._learner.dump(), now)
        self.saved = self.at

    def _learn(self, lesson: Lesson, example: Example) -> None:
        replaced = self._store.feed.at(lesson.replaces) if lesson.replaces else None
        replaces = self._example(replaced) if replaced else None
        try:
            self.on_lesson(lesson, self._learner.learn(example, replaces))
        except Exception:
            self._is_spoiled = True  # the lesson is half learned: rehearsal reads the database
            raise

    def _example(self, lesson: Lesson) -> Example | None:
        """None if it is not learned: the admin has dropped its label, or it is damaged."""
        if lesson.label not in self._labels or (features := self._features(lesson)) is None:
            return None
        return Example(
            lesson.position, lesson.time, features, lesson.label, lesson.source, lesson.teacher or None
        )

    def _features(self, lesson: Lesson) -> Features | None:
        """None if none can be made of it."""
        if lesson.position not in self._cache:
            try:
                self._cache[lesson.position] = self._extractor.extract(Excerpt.decode(lesson.excerpt))
            except MemoryError:  # no fault of the lesson's
                raise
            except Exception:
                name_damage(f"lesson {lesson.position}")
            if len(self._cache) > CACHED:
                self._cache.popitem(last=False)
        return self._cache.get(lesson.position)

    def _recall(self, position: int) -> Features | None:
        if position in self._cache:
            self._cache.move_to_end(position)
            return self._cache[position]
        lesson = self._store.feed.at(position)
        return self._features(lesson) if lesson else None
