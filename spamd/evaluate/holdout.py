"""How well stored mail will teach: its newest part, scored by a model that never saw it or a copy of it."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from spamd.config.settings import Settings
from spamd.evaluate.measures import interval
from spamd.evaluate.simulation import START, for_simulation
from spamd.lesson import HAM, SPAM
from spamd.likeness.gist import gist
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.excerpt import Excerpt
from spamd.service.learning.follower import up_to_date
from spamd.service.learning.mixing import interleave
from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.mirror import Mirror
from spamd.store.records import Lesson
from spamd.store.store import open_store

T = TypeVar("T")

HELD_OUT = 0.2
MOST_SCORED = 1000  # of each label; with MOST_TAUGHT it bounds the cost
MOST_TAUGHT = 1500
FEWEST_SCORED = 20
_RIVALS = 30  # compared per hash, so that a footer common to all mail costs no more than linear time


@dataclass(frozen=True, slots=True)
class Rate:
    wrong: int
    scored: int
    percent: float
    low_percent: float  # the 95% interval
    high_percent: float

    @staticmethod
    def of(wrong: int, scored: int) -> "Rate":
        low, high = interval(wrong, scored)
        return Rate(wrong, scored, 100 * wrong / scored, 100 * low, 100 * high)


@dataclass(frozen=True, slots=True)
class Estimate:
    taught: int
    false_positives: Rate
    missed: Rate


class _Copies:
    """Knows the messages that were added, also under another sender or with small changes."""

    def __init__(self) -> None:
        self._short: set[bytes] = set()
        self._long: NearCopies[bytes] = NearCopies(_RIVALS)

    def add(self, excerpt: Excerpt) -> None:
        if own := signature(excerpt):
            self._long.add(own, own)
        else:
            self._short.add(gist(excerpt))

    def __contains__(self, excerpt: Excerpt) -> bool:
        own = signature(excerpt)
        return bool(self._long.near(own)) if own else gist(excerpt) in self._short


def estimate(
    mail: Mapping[str, Sequence[T]], load: Callable[[T], Lesson], settings: Settings
) -> Estimate | None:
    """`mail` is by label, oldest first. None if there is too little to tell."""
    cuts = {x: len(mail[x]) - min(MOST_SCORED, int(HELD_OUT * len(mail[x]))) for x in (HAM, SPAM)}
    copies, settings = _Copies(), for_simulation(settings, ())
    newest = {x: _distinct(map(load, mail[x][cut:]), copies) for x, cut in cuts.items()}
    if min(map(len, newest.values())) < FEWEST_SCORED:
        return None
    older = map(load, interleave(mail[x][:cut][-MOST_TAUGHT:] for x, cut in cuts.items()))
    with contextlib.closing(open_store(settings.database)) as store:
        taught = store.lessons.append([x for x in older if Excerpt.decode(x.excerpt) not in copies])
        model = up_to_date(settings, store).model
        if not model.ready:
            return None
        judge, rates = Judge(settings, lambda: model, Mirror(settings, store)), []
        for label, cases in newest.items():
            wrong = sum(x.is_spam != (label == SPAM) for x in judge.verdicts(cases, START))
            rates.append(Rate.of(wrong, len(cases)))
        return Estimate(taught, *rates)


def _distinct(lessons: Iterable[Lesson], copies: _Copies) -> list[Case]:
    """One of each campaign: copies stand or fall together, and would make the interval look narrow."""
    kept = []
    for lesson in lessons:
        excerpt = Excerpt.decode(lesson.excerpt)
        if excerpt not in copies:
            kept.append(Case(excerpt))
        copies.add(excerpt)
    return kept
