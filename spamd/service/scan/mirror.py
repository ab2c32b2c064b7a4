"""What scoring needs of the database, kept in memory so that it never waits for it."""

import hashlib
import threading

from spamd.config.settings import Settings
from spamd.lesson import DAY
from spamd.service.scan.lists import Lists
from spamd.service.scan.overrides import MAX_OVERRIDES, Overrides
from spamd.store.records import Head
from spamd.store.store import Store

MAX_CORRESPONDENTS = 200_000
CORRESPONDENT_SECONDS = 365 * DAY
_CORRESPONDENT_POLL = 5.0
_CLOCK_SLACK = 60.0


def pair(user: str, address: str) -> int:
    """Stands for "this user wrote to that address" without storing the address."""
    return int.from_bytes(hashlib.blake2b(f"{user}\n{address}".encode(), digest_size=7).digest())


class Mirror:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._lock = threading.Lock()
        self.overrides = Overrides(settings)
        self.lists, self._list_stamp = Lists(settings.policy), 0
        self.correspondents: set[int] = set()
        self._head: Head | None = None
        self._loaded_at, self._loaded_position, self._polled_at = 0.0, 0, 0.0

    def refresh(self, now: float) -> None:
        with self._lock:
            head = self._store.feed.head()
            if (
                self._head is None
                or (head != self._head and not self._store.feed.holds(self._head))
                or self._is_stale(head, now)
            ):
                self._load(head, now)
            elif head != self._head:
                self._add(self.overrides, self._head.position, head, now)
            self._head = head
            if (stamp := self._store.lists.stamp()) != self._list_stamp:
                self.lists, self._list_stamp = Lists(self._settings.policy, self._store.lists.find()), stamp
            if abs(now - self._polled_at) > _CORRESPONDENT_POLL:
                since = self._polled_at - _CLOCK_SLACK
                self.correspondents.update(self._store.feed.correspondents(since, MAX_CORRESPONDENTS))
                self._polled_at = now

    def _is_stale(self, head: Head, now: float) -> bool:
        """Loading afresh is what drops the expired, and so bounds the memory."""
        grown = head.position - self._loaded_position > MAX_OVERRIDES
        crowded = len(self.correspondents) > 2 * MAX_CORRESPONDENTS
        return grown or crowded or abs(now - self._loaded_at) > 7 * DAY

    def _load(self, head: Head, now: float) -> None:
        overrides = Overrides(self._settings)
        self._add(overrides, 0, head, now)
        known = self._store.feed.correspondents(now - CORRESPONDENT_SECONDS, MAX_CORRESPONDENTS)
        self.overrides, self.correspondents = overrides, set(known)
        self._loaded_at, self._loaded_position, self._polled_at = now, head.position, now

    def _add(self, overrides: Overrides, after: int, head: Head, now: float) -> None:
        overrides.add(self._store.feed.stated(after, head.position, now - overrides.lifetime, MAX_OVERRIDES))
