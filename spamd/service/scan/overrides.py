"""Reports that decide for copies of a message, whatever the model says."""

import functools
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.likeness.copy_key import SENDER_KEY_LENGTH, copy_key, sender_key
from spamd.likeness.fingerprint import (
    Fingerprint,
    campaign_key,
    fingerprint,
    is_copy_of_junk,
    is_copy_of_wanted,
    speaks_for_its_domain,
)
from spamd.likeness.identity import identity
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.attachments.merging import without_files
from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import OF_HISTORY, OF_SENT_MAIL
from spamd.service.contacts.book import LIFETIMES
from spamd.service.contacts.opinions import Opinions
from spamd.service.scan.imitations import Imitations
from spamd.service.users.recipients import Recipient
from spamd.store.records import ADMIN, Lesson, Tie

MAX_OVERRIDES = 20_000  # from reports, and as many from the admin
_COMPARED = 16  # for each label, handle and teacher
_KNOWN = OF_HISTORY | OF_SENT_MAIL  # junk from other domains says nothing about such mail


class Override(NamedTuple):
    position: int
    time: float
    label: str
    teacher: str
    identity: str
    fingerprint: Fingerprint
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
    """The overrides that share a key. Few are ever asked for, so they are indexed only then."""

    __slots__ = ("_by_identity", "_by_label", "unindexed")

    def __init__(self) -> None:
        self.unindexed: list[Override] = []
        self._by_label: dict[str, NearCopies[Override]] = {}
        self._by_identity: dict[str, list[Override]] = {}

    def near(self, own: bytes) -> set[Override]:
        self._index()
        return {x for index in self._by_label.values() for x in index.near(own)}

    def disputes(self, label: str, own: bytes) -> bool:
        """Whether one with another label is near. Most that are near agree, and need no comparing."""
        self._index()
        return any(index.near(own) for other, index in self._by_label.items() if other != label)

    def about(self, excerpt: Excerpt) -> list[Override]:
        self._index()
        return self._by_identity.get(identity(excerpt), [])

    def _index(self) -> None:
        fresh = self.unindexed[:]
        del self.unindexed[: len(fresh)]  # another thread may be appending
        for x in fresh:
            self._by_label.setdefault(x.label, NearCopies(_COMPARED)).add(
                x.fingerprint.signature, x, x.teacher
            )
            self._by_identity.setdefault(x.identity, []).append(x)


class Overrides:
    """One thread may add while others ask."""

    def __init__(self, settings: Settings) -> None:
        self._lifetime = settings.feedback.override_days * DAY
        self.memory = max(self._lifetime, LIFETIMES[Tie.HEARD])  # how old a lesson may be, to be added
        self.opinions, self.imitations = Opinions(), Imitations()
        self._agreement = settings.feedback.agreement
        self._label_names, self._junk = settings.label_names, settings.junk_labels
        self._buckets: dict[str, _Bucket] = defaultdict(_Bucket)  # by copy key, and by campaign key
        self._labels: dict[str, set[str]] = defaultdict(set)  # by those, and by sender key
        self._with_unopened: set[str] = set()  # the sender keys of such fingerprints
        self._indexing = threading.Lock()
        self._replaced: set[int] = set()

    def add(self, lessons: Iterable[Lesson], now: float) -> None:
        for x in lessons:
            if x.label in self._label_names:
                own = Fingerprint.decode(x.fingerprint)
                self.opinions.add(own, x.teacher, x.label in self._junk)
                self.imitations.add(own, x.copy_key, x.label in self._junk)
                if x.time > now - self._lifetime:
                    self._file(x, own)
            if x.replaces:
                self._replaced.add(x.replaces)

    def _file(self, x: Lesson, own: Fingerprint) -> None:
        override = Override(x.position, x.time, x.label, x.teacher, x.identity, own, x.owner, x.shared)
        for key in (x.copy_key, own.campaign) if own.campaign and x.label in self._junk else (x.copy_key,):
            self._buckets[key].unindexed.append(override)
            self._labels[key].add(x.label)
        self._labels[x.copy_key[:SENDER_KEY_LENGTH]].add(x.label)
        if own.unopened:
            self._with_unopened.add(x.copy_key[:SENDER_KEY_LENGTH])

    def disputing(self, label: str, excerpt: Excerpt, now: float) -> LastWords:
        """Nobody's, if all who spoke gave this label."""
        if not self._labels:
            return _UNDISPUTED
        if excerpt.files and sender_key(excerpt) in self._with_unopened:
            by_body = (x for x in self._about("", without_files(excerpt), now) if x.fingerprint.unopened)
            found = sorted({*by_body, *self._about("", excerpt, now)})
        else:
            found = self._about(label, excerpt, now)
        return LastWords(found, self._agreement) if found else _UNDISPUTED

    def _about(self, label: str, excerpt: Excerpt, now: float) -> list[Override]:
        """Those that decide for the message, or none if all that might have this label."""
        sender = sender_key(excerpt)
        campaign = campaign_key(excerpt) if _KNOWN.isdisjoint(excerpt.facts) else ""
        is_campaign_disputed = self._has_other_label(campaign, label)
        if not (is_campaign_disputed or self._has_other_label(sender, label)):
            return []
        key = copy_key(excerpt) if sender in self._labels else ""
        if not (is_campaign_disputed or self._has_other_label(key, label)):
            return []
        own, ours, others = signature(excerpt), self._buckets.get(key), self._buckets.get(campaign)
        with self._indexing:
            same = ours.about(excerpt) if ours else []
            if all(x.label == label for x in same) and not any(
                bucket.disputes(label, own) for bucket in (ours, others) if bucket
            ):
                return []
            near = ours.near(own) if ours else set()
            far = others.near(own) - near if others else set()
        if far and speaks_for_its_domain(excerpt):
            far = set()
        live = [x for x in sorted(near | far) if self._is_live(x, now)]
        return self._true_copies(excerpt, live, far) + [x for x in same if self._is_live(x, now)]

    def _has_other_label(self, key: str, label: str) -> bool:
        return key in self._labels and self._labels[key] != {label}

    def _is_live(self, override: Override, now: float) -> bool:
        return override.time > now - self._lifetime and override.position not in self._replaced

    def _true_copies(self, excerpt: Excerpt, near: list[Override], far: set[Override]) -> list[Override]:
        """Those of which the message is a true copy, in the same order."""
        own, is_ours = fingerprint(excerpt), not OF_SENT_MAIL.isdisjoint(excerpt.facts)

        @functools.cache
        def is_copy(other: Fingerprint, is_junk: bool, is_far: bool) -> bool:
            if not is_junk:
                return is_copy_of_wanted(own, other)
            return not is_ours and is_copy_of_junk(own, other, not is_far)

        return [x for x in near if is_copy(x.fingerprint, x.label in self._junk, x in far)]
