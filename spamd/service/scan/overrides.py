"""Reports that decide for copies of a message, whatever the model says."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.likeness.copy_key import SENDER_KEY_LENGTH, copy_key, sender_key
from spamd.likeness.identity import identity
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.excerpt import Excerpt
from spamd.service.users.recipients import Recipient
from spamd.store.records import ADMIN, Lesson

MAX_OVERRIDES = 20_000  # from reports, and as many from the admin
_COMPARED = 16  # for each label, handle and teacher


class Override(NamedTuple):
    position: int
    time: float
    label: str
    teacher: str
    identity: str
    signature: bytes
    owner: str  # as in Lesson
    shared: str


class LastWords:
    """What each teacher, and the readers of each shared address, last said about copies of a message."""

    def __init__(self, oldest_first: Sequence[Override] = (), agreement: int = 1) -> None:
        self._by_teacher = {x.teacher: x for x in oldest_first}
        reports = [x for x in oldest_first if x.teacher != ADMIN]
        self._by_mailbox = {x.owner: x for x in reports if x.owner}
        self._by_address = {x.shared: x for x in reports if x.shared}
        self._for_all = self._by_teacher.get(ADMIN) or _agreed(self._by_teacher.values(), agreement)

    def against(self, label: str, recipient: Recipient) -> Override | None:
        """The lesson that puts another label in the place of the model's, if there is one.

        The user's own word comes first, then a reader's of the same address, then the admin's, and then
        that of several users who agree.
        """
        decisive = (
            (self._by_teacher.get(recipient.user) if recipient.user else None)
            or self._by_mailbox.get(recipient.user)
            or self._by_address.get(recipient.shared)
            or self._for_all
        )
        return decisive if decisive and decisive.label != label else None


def _agreed(voices: Iterable[Override], agreement: int) -> Override | None:
    sides = defaultdict(list)
    # One login may be a user of that name in each of the site's domains.
    for voice in {x.teacher.partition("@")[0]: x for x in voices}.values():
        sides[voice.label].append(voice)
    largest = max(sides.values(), key=len, default=[])
    is_tie = sum(len(side) == len(largest) for side in sides.values()) > 1
    return largest[-1] if len(largest) >= agreement and not is_tie else None


_UNDISPUTED = LastWords()


class _Bucket:
    """The overrides that share a copy key. Few are ever asked for, so they are indexed only then."""

    __slots__ = ("_by_identity", "_by_label", "unindexed")

    def __init__(self) -> None:
        self.unindexed: list[Override] = []
        self._by_label: dict[str, NearCopies[Override]] = {}
        self._by_identity: dict[str, list[Override]] = {}

    def copies(self, excerpt: Excerpt, label: str) -> list[Override]:
        """Oldest first, but those about this very message last. Empty if none disputes the label."""
        self._index()
        own, same = signature(excerpt), self._by_identity.get(identity(excerpt), [])
        near = [x for other, index in self._by_label.items() if other != label for x in index.near(own)]
        if not near and all(x.label == label for x in same):
            return []
        if label in self._by_label:
            near += self._by_label[label].near(own)
        return sorted(near) + same

    def _index(self) -> None:
        fresh = self.unindexed[:]
        del self.unindexed[: len(fresh)]  # another thread may be appending
        for x in fresh:
            self._by_label.setdefault(x.label, NearCopies(_COMPARED)).add(x.signature, x, x.teacher)
            self._by_identity.setdefault(x.identity, []).append(x)


class Overrides:
    """One thread may add while others ask."""

    def __init__(self, settings: Settings) -> None:
        self.lifetime = settings.feedback.override_days * DAY
        self._agreement = settings.feedback.agreement
        self._label_names = settings.label_names
        self._buckets: dict[str, _Bucket] = defaultdict(_Bucket)
        self._labels: dict[str, set[str]] = defaultdict(set)  # by copy key, and by sender key
        self._indexing = threading.Lock()
        self._replaced: set[int] = set()

    def add(self, lessons: Iterable[Lesson]) -> None:
        for x in lessons:
            if x.label in self._label_names:
                self._buckets[x.copy_key].unindexed.append(
                    Override(
                        x.position, x.time, x.label, x.teacher, x.identity, x.signature, x.owner, x.shared
                    )
                )
                for key in (x.copy_key, x.copy_key[:SENDER_KEY_LENGTH]):
                    self._labels[key].add(x.label)
            if x.replaces:
                self._replaced.add(x.replaces)

    def disputing(self, label: str, excerpt: Excerpt, now: float) -> LastWords:
        """Nobody's, if all who spoke gave this label."""
        if not self._disputes(label, sender_key(excerpt)) or not self._disputes(
            label, key := copy_key(excerpt)
        ):
            return _UNDISPUTED
        with self._indexing:
            copies = self._buckets[key].copies(excerpt, label)
        live = [x for x in copies if x.time > now - self.lifetime and x.position not in self._replaced]
        return LastWords(live, self._agreement)

    def _disputes(self, label: str, key: str) -> bool:
        return key in self._labels and self._labels[key] != {label}
