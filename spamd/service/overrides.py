"""Reports that decide for copies of a message, whatever the model says."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.mail.excerpt import Excerpt
from spamd.mail.likeness import copy_key, identity
from spamd.service.copies import HANDLES, hashes_of, nearness_to, signature
from spamd.store.feed import Feed
from spamd.store.records import ADMIN, Lesson

MAX_OVERRIDES = 20_000  # from reports, and as many from the admin
_CANDIDATES = 16  # per handle and teacher, newest first: bounds the work for one campaign


class Override(NamedTuple):
    position: int
    time: float
    label: str
    teacher: str
    identity: str
    signature: bytes


class _Bucket:
    """The overrides that share a sender's domain and link domains, indexed when first asked."""

    __slots__ = ("_index", "_indexed", "overrides")

    def __init__(self) -> None:
        self.overrides: list[Override] = []
        self._index: dict[int | str | bytes, list[Override]] = {}
        self._indexed = 0

    def copies(self, excerpt: Excerpt, label: str) -> list[Override]:
        """Oldest first, but those about this very message last. Empty if none disputes the label."""
        fresh = self.overrides[self._indexed :]
        self._indexed += len(fresh)
        for override in fresh:
            self._index.setdefault(override.identity, []).append(override)
            if override.signature:
                self._index.setdefault(override.signature, []).append(override)
            for handle in hashes_of(override.signature, HANDLES):
                self._index.setdefault(handle, []).append(override)
        own = signature(excerpt)
        candidates = {x for handle in hashes_of(own, HANDLES) for x in _newest(self._index.get(handle, []))}
        is_near = nearness_to(own)
        rivals = (x for x in (*candidates, *self._index.get(own, ())) if x.label != label)
        if own and not any(is_near(x.signature) for x in rivals):
            return []
        return sorted(x for x in candidates if is_near(x.signature)) + self._index.get(identity(excerpt), [])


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
        self._labels = settings.label_names
        self._buckets: dict[str, _Bucket] = defaultdict(_Bucket)
        self._given: set[tuple[str, str]] = set()  # each bucket's key with each label in it
        self._replaced: set[int] = set()

    def add(self, lessons: Iterable[Lesson]) -> None:
        for x in lessons:
            if x.label in self._labels:
                self._buckets[x.copy_key].overrides.append(
                    Override(x.position, x.time, x.label, x.teacher, x.identity, x.signature)
                )
                self._given.add((x.copy_key, x.label))
            if x.replaces:
                self._replaced.add(x.replaces)

    def against(self, label: str, excerpt: Excerpt, user: str | None, now: float) -> Override | None:
        """The lesson that puts another label in the place of the model's, if there is one.

        The user's own word comes first, then the admin's, then that of several users who agree.
        """
        bucket = self._disputing(label, copy_key(excerpt), now) if self._given else None
        if bucket is None or not (copies := bucket.copies(excerpt, label)):
            return None
        live = (x for x in copies if x.time > now - self.lifetime)
        last_word = {x.teacher: x for x in live if x.position not in self._replaced}
        decisive = last_word.get(user or ADMIN) or last_word.get(ADMIN) or self._agreed(last_word.values())
        return decisive if decisive and decisive.label != label else None

    def _disputing(self, label: str, key: str, now: float) -> _Bucket | None:
        for other in self._labels:
            if other != label and (key, other) in self._given:
                return self._bucket(key, now)
        return None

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


class OverridesOnDemand(Overrides):
    """Reads a bucket when it first disputes a verdict, which few do. For one thread that may wait."""

    def __init__(self, settings: Settings, feed: Feed) -> None:
        super().__init__(settings)
        self._feed, self._given = feed, feed.copy_labels()

    def _bucket(self, key: str, now: float) -> _Bucket:
        if key not in self._buckets:
            self.add(self._feed.copies(key, now - self.lifetime, MAX_OVERRIDES))
        return self._buckets[key]
