"""Reports that decide for copies of a message, whatever the model says."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import NamedTuple

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.likeness.copy_key import SENDER_KEY_LENGTH, copy_key, sender_key
from spamd.likeness.identity import identity
from spamd.likeness.signature import HANDLES, hashes_of, nearness_to, signature
from spamd.mail.excerpt import Excerpt
from spamd.store.feed import Feed
from spamd.store.records import ADMIN, Lesson

MAX_OVERRIDES = 20_000  # from reports, and as many from the admin
_CANDIDATES = 16  # per label, handle and teacher, newest first: bounds the work for one campaign


class Override(NamedTuple):
    position: int
    time: float
    label: str
    teacher: str
    identity: str
    signature: bytes


_Index = dict[int | str | bytes, list[Override]]  # by handle, by identity and by signature


class _Bucket:
    """The overrides that share a sender's domain and link domains, indexed when first asked."""

    __slots__ = ("_indexed", "_indexes", "overrides")

    def __init__(self) -> None:
        self.overrides: list[Override] = []
        self._indexes: dict[str, _Index] = defaultdict(dict)  # by label
        self._indexed = 0

    def copies(self, excerpt: Excerpt, label: str) -> list[Override]:
        """Oldest first, but those about this very message last. Empty if none disputes the label."""
        if self._indexed < len(self.overrides):
            self._index_fresh()
        own = signature(excerpt)
        handles, is_near = hashes_of(own, HANDLES), nearness_to(own)
        rivals = [index for other, index in self._indexes.items() if other != label]
        if own and not any(is_near(x.signature) for x in _candidates(rivals, (*handles, own))):
            return []
        indexes, same = self._indexes.values(), identity(excerpt)
        near = (x for x in _candidates(indexes, handles) if is_near(x.signature))
        return sorted(near) + sorted(x for index in indexes for x in index.get(same, ()))

    def _index_fresh(self) -> None:
        fresh = self.overrides[self._indexed :]
        self._indexed += len(fresh)
        for override in fresh:
            index, own = self._indexes[override.label], override.signature
            keys: list[int | str | bytes] = [own, *hashes_of(own, HANDLES)] if own else []
            for key in (override.identity, *keys):
                index.setdefault(key, []).append(override)


def _candidates(indexes: Iterable[_Index], keys: Iterable[int | bytes]) -> set[Override]:
    return {x for index in indexes for key in keys if key in index for x in _newest(index[key])}


def _newest(overrides: list[Override]) -> list[Override]:
    """So that one teacher's many lessons cannot crowd out another's."""
    if len(overrides) <= _CANDIDATES:
        return overrides
    by_teacher = defaultdict(list)
    for override in overrides[-64 * _CANDIDATES :]:
        by_teacher[override.teacher].append(override)
    return [x for own in by_teacher.values() for x in own[-_CANDIDATES:]]


class Overrides:
    """One thread may add while another asks."""

    def __init__(self, settings: Settings) -> None:
        self.lifetime = settings.feedback.override_days * DAY
        self._agreement = settings.feedback.agreement
        names = settings.label_names
        self._rivals = {label: [other for other in names if other != label] for label in names}
        self._buckets: dict[str, _Bucket] = defaultdict(_Bucket)
        self._given: set[tuple[str, str]] = set()  # a bucket's key, and how it begins, with each label in it
        self._replaced: set[int] = set()

    def add(self, lessons: Iterable[Lesson]) -> None:
        for x in lessons:
            if x.label in self._rivals:
                self._buckets[x.copy_key].overrides.append(
                    Override(x.position, x.time, x.label, x.teacher, x.identity, x.signature)
                )
                self._note(x.copy_key, x.label)
            if x.replaces:
                self._replaced.add(x.replaces)

    def _note(self, key: str, label: str) -> None:
        self._given.update(((key, label), (key[:SENDER_KEY_LENGTH], label)))

    def against(self, label: str, excerpt: Excerpt, user: str | None, now: float) -> Override | None:
        """The lesson that puts another label in the place of the model's, if there is one.

        The user's own word comes first, then the admin's, then that of several users who agree.
        """
        if not self._disputes(label, sender_key(excerpt)) or not self._disputes(
            label, key := copy_key(excerpt)
        ):
            return None
        if not (copies := self._bucket(key, now).copies(excerpt, label)):
            return None
        live = (x for x in copies if x.time > now - self.lifetime)
        last_word = {x.teacher: x for x in live if x.position not in self._replaced}
        decisive = last_word.get(user or ADMIN) or last_word.get(ADMIN) or self._agreed(last_word.values())
        return decisive if decisive and decisive.label != label else None

    def _disputes(self, label: str, key: str) -> bool:
        return not self._given.isdisjoint(zip(repeat(key), self._rivals[label]))

    def _bucket(self, key: str, now: float) -> _Bucket:
        return self._buckets[key]

    def _agreed(self, voices: Iterable[Override]) -> Override | None:
        sides = defaultdict(list)
        # One login may be a user of that name in each of the site's domains.
        for voice in {x.teacher.partition("@")[0]: x for x in voices}.values():
            sides[voice.label].append(voice)
        largest = max(sides.values(), key=len, default=[])
        is_tie = sum(len(side) == len(largest) for side in sides.values()) > 1
        return largest[-1] if len(largest) >= self._agreement and not is_tie else None


def overriding(feed: Feed) -> Callable[[Lesson], bool]:
    """A test for lessons that were looked up by key: is it among those that the daemon holds?"""
    floor = functools.cache(lambda source: feed.last_left_out(source, MAX_OVERRIDES))
    return lambda lesson: lesson.source.overrides and lesson.position > floor(lesson.source)


class OverridesOnDemand(Overrides):
    """Reads a bucket when it first disputes a verdict, which few do. For one thread that may wait."""

    def __init__(self, settings: Settings, feed: Feed) -> None:
        super().__init__(settings)
        self._feed, self._is_overriding = feed, overriding(feed)
        for key, label in feed.copy_labels():
            self._note(key, label)

    def _bucket(self, key: str, now: float) -> _Bucket:
        if key not in self._buckets:
            self.add(filter(self._is_overriding, self._feed.copies(key, now - self.lifetime, MAX_OVERRIDES)))
        return self._buckets[key]
