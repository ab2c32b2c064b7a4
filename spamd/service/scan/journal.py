"""Holds what mail leaves behind until a thread writes it, so that mail never waits for the database."""

import itertools
import threading
from collections import deque
from typing import TypeVar

from spamd.service.learning.replies import Sent, lessons_from_replies
from spamd.service.scan.mirror import pair
from spamd.store.records import Arrival
from spamd.store.store import Store

FLUSH_SECONDS = 0.25
BUSY_FLUSH_SECONDS, BUSY_FROM = 0.1, 30  # messages a write; a long one would hold up the mail beside it
WRITTEN_SECONDS = 2 * FLUSH_SECONDS  # by when another process has written what it held
MAX_WAITING = 4000  # about 30 MB; past it mail still flows, unremembered
_BATCH = 500
_MAX_CORRESPONDENTS = 20  # of one message: a circular says little about each recipient

T = TypeVar("T")


class Journal:
    def __init__(self, store: Store) -> None:
        self._store, self._mail = store, store.mail  # made here, or the first mail would pay for it
        self._arrivals: deque[Arrival] = deque()
        self._sent: deque[Sent] = deque()
        self._unwritten: list[Arrival] = []
        self._unnoted: list[Sent] = []
        self._lock = threading.Lock()
        self.pause = FLUSH_SECONDS  # until the next flush

    def add(self, entry: Arrival | Sent) -> bool:
        """False if the database has been away for so long that there is no room."""
        if len(self._arrivals) + len(self._sent) >= MAX_WAITING:
            return False
        if isinstance(entry, Sent):
            self._sent.append(entry)
        else:
            self._arrivals.append(entry)
        return True

    def flush(self) -> None:
        """Writes what is waiting now. A batch that fails is tried again, unchanged, by the next call."""
        with self._lock:
            self.pause = BUSY_FLUSH_SECONDS if len(self._arrivals) >= BUSY_FROM else FLUSH_SECONDS
            for _ in range(1 + bool(self._unwritten) + len(self._arrivals) // _BATCH):
                self._unwritten = self._unwritten or _take(self._arrivals)
                if self._unwritten:
                    self._mail.add(self._unwritten)
                self._unwritten = []
            self._unnoted += _take(self._sent) if len(self._unnoted) < _BATCH else []
            if self._unnoted:
                self._note(self._unnoted)
            self._unnoted = []

    def _note(self, batch: list[Sent]) -> None:
        wrote = {
            (sent.user, pair(sent.user, address)): sent.time
            for sent in batch
            for address in itertools.islice(sent.recipients, _MAX_CORRESPONDENTS)
            if address != sent.user  # spam is often forged to come from its own recipient
        }
        self._store.people.note({sent.user: sent.time for sent in batch}, wrote)
        if lessons := lessons_from_replies(batch, self._mail):
            self._store.lessons.append(lessons)


def _take(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(min(len(queue), _BATCH))]
