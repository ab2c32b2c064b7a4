"""Holds what mail leaves behind until a thread writes it, so that mail never waits for the database."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from spamd.store.records import Arrival, Contact
from spamd.store.remembered import RememberedMail
from spamd.store.users.contacts import ContactTable

FLUSH_SECONDS = 0.25
BUSY_FLUSH_SECONDS, BUSY_FROM = 0.1, 30  # messages a write; a long one would hold up the mail beside it
MAX_WAITING = 4000  # about 30 MB; past it mail still flows, unremembered
MAX_CONTACTS = 20_000  # past it the oldest are dropped
_BATCH = 500

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Sent:
    """A message that a user wrote."""

    time: float
    user: str
    recipients: tuple[str, ...]
    answers: str | None  # the Message-ID that it replies to


class Journal:
    def __init__(
        self, mail: RememberedMail, contacts: ContactTable, note: Callable[[list[Sent]], None]
    ) -> None:
        self._mail, self._table, self._note = mail, contacts, note
        self._contacts: deque[Contact] = deque(maxlen=MAX_CONTACTS)
        self._unfiled: list[Contact] = []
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

    def add_contacts(self, contacts: Iterable[Contact]) -> None:
        self._contacts.extend(contacts)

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
            self._unfiled = self._unfiled or _take(self._contacts)
            if self._unfiled:
                self._table.add(self._unfiled)
            self._unfiled = []


def _take(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(min(len(queue), _BATCH))]
