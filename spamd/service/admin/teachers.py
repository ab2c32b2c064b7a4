"""Who taught what, and taking it back."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spamd.lesson import Source
from spamd.mail.excerpt import Excerpt
from spamd.store.log.lessons import Selection
from spamd.store.records import Lesson
from spamd.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Taught:
    lesson: Lesson
    excerpt: Excerpt
    is_remembered: bool  # its message still has a page


class Teachers:
    """Everything here blocks. The admin is the teacher with the empty name."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def tally(self) -> dict[str, dict[Source, Counter[str]]]:
        """The lessons in force by teacher, source and label: the admin, then whoever reported most."""
        tally: dict[str, dict[Source, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for teacher, source, label, count in self._store.history.teachers():
            tally[teacher][source][label] = count
        reports = {name: sum(own.get(Source.REPORT, Counter()).values()) for name, own in tally.items()}
        return {name: dict(tally[name]) for name in sorted(tally, key=lambda x: (bool(x), -reports[x], x))}

    def lessons(
        self, teacher: str | None, source: Source | None, limit: int, skip: int
    ) -> tuple[list[Taught], int]:
        """The newest first, and how many there are in all."""
        selection = Selection(teacher=teacher, source=source)
        found = self._store.lessons.newest(selection, limit, skip)
        known = self._store.mail.get([x.mail_id for x in found if x.mail_id])
        taught = [Taught(x, Excerpt.decode(x.excerpt), x.mail_id in known) for x in found]
        return taught, self._store.lessons.count(selection)

    def take_back(self, numbers: Sequence[int]) -> None:
        self._take_back(Selection(numbers))

    def take_back_all(self, teacher: str, source: Source | None, last: int) -> None:
        """Up to lesson number `last`, so that nothing goes that the admin has not been shown."""
        self._take_back(Selection(teacher=teacher, source=source, last=last))

    def _take_back(self, selection: Selection) -> None:
        log.info("dashboard: took back lessons=%d", self._store.lessons.take_back(selection))
