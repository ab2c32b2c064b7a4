"""The lessons in force that bear on a message: those about it, and those about its near copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from spamd.lesson import Source
from spamd.likeness.copy_key import copy_key
from spamd.likeness.fingerprint import Fingerprint
from spamd.likeness.identity import identity
from spamd.likeness.signature import nearness_to, signature
from spamd.mail.excerpt import Excerpt
from spamd.service.admin.wording import origin
from spamd.service.scan.overrides import MAX_OVERRIDES
from spamd.store.log.feed import Feed


@dataclass(frozen=True, slots=True)
class Bearing:
    number: int
    time: float
    label: str
    source: Source
    reporter: str | None
    same_message: bool
    decides: bool

    @property
    def origin(self) -> str:
        return origin(self.source, self.reporter)

    @property
    def bearing(self) -> str:
        return ("this message" if self.same_message else "a near copy") + ", decides" * self.decides


@dataclass(frozen=True, slots=True)
class Objection:
    """A user's reports against the admin's lesson. For that user's copies they prevail."""

    user: str
    label: str
    numbers: list[int]


def bearings(feed: Feed, excerpt: Excerpt, decisive: int | None = None) -> Iterator[Bearing]:
    """The one that decides, then those about this very message, then near copies; newest first."""
    own, is_near = identity(excerpt), nearness_to(signature(excerpt))
    candidates = feed.akin(own, copy_key(excerpt), MAX_OVERRIDES)
    if decisive and decisive not in {x.position for x in candidates}:  # it is from another domain
        candidates += filter(None, [feed.at(decisive)])
    for x in sorted(candidates, key=lambda x: (x.position != decisive, x.identity != own)):
        if (is_same := x.identity == own) or is_near(Fingerprint.decode(x.fingerprint).signature):
            yield Bearing(
                x.position, x.time, x.label, x.source, x.teacher or None, is_same, x.position == decisive
            )


def objections(lessons: Iterable[Bearing], since: float) -> list[Objection]:
    """The lessons come as `bearings` orders them, so each teacher's first is their last word."""
    by_teacher = defaultdict(list)
    for x in lessons:
        if x.source.overrides and x.time > since:
            by_teacher[x.reporter or ""].append(x)
    if not (admins := by_teacher.pop("", None)):
        return []
    return [
        Objection(user, own[0].label, [x.number for x in own if x.label != admins[0].label])
        for user, own in sorted(by_teacher.items())
        if own[0].label != admins[0].label
    ]
