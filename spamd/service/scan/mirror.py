"""What scoring needs of the database, kept in memory so that it never waits for it."""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.mail.excerpt import Excerpt
from spamd.service.contacts.book import LIFETIMES, LIMITS, MAX_PAIRS, ContactBook
from spamd.service.contacts.recognition import concern_of
from spamd.service.scan.lists import Lists, every_name
from spamd.service.scan.overrides import MAX_OVERRIDES, Overrides
from spamd.store.lists import ListEntry
from spamd.store.records import Head, Tie
from spamd.store.store import Store
from spamd.store.users.people import Erasures

_CONTACT_POLL = 5.0
_CLOCK_SLACK = 60.0
_WRITING_SLACK = 2.0


class Focus(NamedTuple):
    """The one message that a command asks about."""

    excerpt: Excerpt
    names: Sequence[str] = ()  # of its recipients
    client: str = ""


class Mirror:
    def __init__(self, settings: Settings, store: Store, only_for: Focus | None = None) -> None:
        """A mirror that is `only_for` one message loads just what could bear on it."""
        self._settings, self._store, self._only_for = settings, store, only_for
        self._concern = only_for and concern_of(only_for.excerpt, only_for.names)
        self._lock = threading.Lock()
        self.overrides = Overrides(settings)
        self.lists, self._list_stamp = Lists(settings.policy), 0
        self.contacts = ContactBook()
        self._erasures = Erasures({})
        self._head: Head | None = None
        self._loaded_at, self._loaded_position, self._polled_at = 0.0, 0, 0.0

    def refresh(self, now: float) -> None:
        with self._lock:
            head = self._store.feed.head()
            if self._head is None or self._is_stale(head, now):
                self._load(head, now)
            elif head != self._head and not self._store.feed.holds(self._head):
                load = self._load_overrides if self._lost_only_lessons(self._head, head) else self._load
                load(head, now)
            elif head != self._head:
                self._add(self.overrides, self._head.position, head, now)
            self._head = head
            if (stamp := self._store.lists.stamp()) != self._list_stamp:
                self.lists, self._list_stamp = Lists(self._settings.policy, self._entries()), stamp
            self._poll_contacts(now)

    def _entries(self) -> list[ListEntry]:
        if focus := self._only_for:
            return self._store.lists.naming(every_name(focus.excerpt, focus.client))
        return self._store.lists.find()

    def _poll_contacts(self, now: float) -> None:
        """The ids of sent mail are read every time, as a bounce can come within a second."""
        if abs(now - self._polled_at) > _CONTACT_POLL:
            if self._store.people.erasures() != self._erasures:
                self._load_contacts(now)
            else:
                self._add_contacts(
                    self.contacts, dict.fromkeys(Tie, min(now, self._polled_at) - _CLOCK_SLACK)
                )
            self._polled_at = now
        else:
            self.contacts.add(self._store.contacts.newest(Tie.SENT, now - _WRITING_SLACK, LIMITS[Tie.SENT]))

    def _load_contacts(self, now: float) -> None:
        """Afresh, since the book cannot take back what a forgotten user added to it."""
        erasures, contacts = self._store.people.erasures(), ContactBook()
        self._add_contacts(contacts, {tie: now - lifetime for tie, lifetime in LIFETIMES.items()})
        self._erasures, self.contacts = erasures, contacts

    def _add_contacts(self, book: ContactBook, since: Mapping[Tie, float]) -> None:
        book.pairs.update(self._store.feed.correspondents(since[Tie.WROTE], MAX_PAIRS, self._concern))
        for tie in Tie:
            book.add(self._store.contacts.newest(tie, since[tie], LIMITS[tie], self._concern))

    def _is_stale(self, head: Head, now: float) -> bool:
        """Loading afresh is what drops the expired, and so bounds the memory."""
        grown = head.position - self._loaded_position > MAX_OVERRIDES
        return grown or self.contacts.is_crowded or abs(now - self._loaded_at) > 7 * DAY

    def _lost_only_lessons(self, before: Head, head: Head) -> bool:
        """As by an undo or by expiry. `forget` and `restore` note an erasure, and a failover goes back."""
        is_later = head.epoch > before.epoch and head.position >= before.position
        return is_later and self._store.people.erasures() == self._erasures

    def _load(self, head: Head, now: float) -> None:
        self._load_overrides(head, now)
        self._load_contacts(now)
        self._loaded_at = self._polled_at = now

    def _load_overrides(self, head: Head, now: float) -> None:
        overrides = Overrides(self._settings)
        self._add(overrides, 0, head, now)
        self.overrides, self._loaded_position = overrides, head.position

    def _add(self, overrides: Overrides, after: int, head: Head, now: float) -> None:
        since = now - overrides.memory
        about = self._only_for.excerpt if self._only_for else None
        overrides.add(self._store.feed.stated(after, head.position, since, MAX_OVERRIDES, about), now)
