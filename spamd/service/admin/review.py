"""The admin's look at remembered mail: finding it, and giving or taking back a lesson about it."""

import logging
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.failures import MissingInput
from spamd.lesson import DAY, Source
from spamd.likeness.identity import identity
from spamd.mail.excerpt import Excerpt
from spamd.service.admin.bearings import Objection, bearings, objections
from spamd.service.admin.doubts import least_certain
from spamd.service.admin.teachers import Teachers
from spamd.service.admin.terms import terms_in
from spamd.service.admin.wording import how_long_kept
from spamd.service.clock import Clock
from spamd.service.scan.reading import make_lesson
from spamd.store.log.lessons import Selection
from spamd.store.records import Mail
from spamd.store.search import Search
from spamd.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ReviewRow:
    mail: Mail
    copies: int  # that it stands for, itself included
    learned: str | None  # the label of the latest lesson about it that was not inferred
    admin_label: str | None  # of the admin's lesson in force, which Undo takes back


class Review:
    """Everything here blocks."""

    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self._settings, self._store, self._clock = settings, store, clock
        self.teachers = Teachers(store)

    def search_for(self, text: str, label: str = "") -> Search:
        return Search(terms_in(text, self._settings), label=label)

    def find(self, search: Search, by_doubt: bool, limit: int, skip: int = 0) -> tuple[list[Mail], int]:
        """Some of the mail that matches, and how much there is in all."""
        history = self._store.history
        found = history.search(search, limit, skip, self._settings.tagging.threshold if by_doubt else None)
        is_the_end = len(found) < limit and (found or not skip)
        return found, skip + len(found) if is_the_end else history.count(search)

    def queue(self, since: float, rows: int) -> list[ReviewRow]:
        doubts = least_certain(self._store, since, self._settings.tagging.threshold, rows)
        return [ReviewRow(x.mail, x.copies, None, None) for x in doubts]

    def objections(self, excerpt: Excerpt) -> list[Objection]:
        since = self._clock.now() - self._settings.feedback.override_days * DAY
        return objections(bearings(self._store.feed, excerpt), since)

    def is_outdated(self, epoch: int) -> bool:
        """Whether a model of this epoch of the log knows lessons that have been taken back."""
        return epoch != self._store.feed.head().epoch

    def entries(self, found: list[Mail]) -> list[ReviewRow]:
        known = self._store.mail.get([x.id for x in found])
        return self._entries([known[x.id] for x in found if x.id in known])

    def _entries(self, messages: list[tuple[Mail, Excerpt]]) -> list[ReviewRow]:
        identities = [identity(excerpt) for _, excerpt in messages]
        labelled = self._store.history.labelled(identities)
        labels = {x.identity: x.label for x in labelled}
        by_admin = {x.identity: x.label for x in labelled if x.source == Source.ADMIN}
        return [
            ReviewRow(mail, 1, labels.get(key), by_admin.get(key))
            for (mail, _), key in zip(messages, identities, strict=True)
        ]

    def open(self, mail_id: str) -> tuple[ReviewRow, Excerpt]:
        found = self._store.mail.get([mail_id]).get(mail_id)
        if found is None:
            raise MissingInput(f"It is not remembered. {how_long_kept(self._settings.retention.mail_days)}")
        return self._entries([found])[0], found[1]

    def teach(self, mail_id: str, label: str) -> None:
        entry, excerpt = self.open(mail_id)
        lesson = make_lesson(excerpt, label, Source.ADMIN, self._clock.now(), mail=entry.mail)
        added = self._store.lessons.append([lesson])
        log.info("dashboard: learned id=%s label=%s new=%d", mail_id, label, added)

    def undo(self, mail_id: str, shown: str = "") -> None:
        """Takes back the admin's latest lesson, which puts the one before it in force again.

        `shown` is the label that the page showed for it, so that a second click takes back nothing more.
        """
        lessons = self._store.lessons
        about = Selection(lessons.about([identity(self.open(mail_id)[1])]), source=Source.ADMIN)
        latest = [x.position for x in lessons.newest(about, 1) if shown in ("", x.label)]
        log.info("dashboard: took back id=%s lessons=%d", mail_id, lessons.take_back(Selection(latest)))
