"""Holds what mail leaves behind until a thread writes it, so that mail never waits for the database."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from spamd.failures import describe_fault
from spamd.store.records import Arrival, Contact
from spamd.store.remembered import RememberedMail
from spamd.store.users.contacts import ContactTable

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.25
MAX_WAITING = 4000  # about 30 MB; past it mail still flows, unremembered
MAX_CONTACTS = 20_000  # past it the oldest are dropped
_BATCH = 500

T = TypeVar("T")
Arriving = Callable[[], Arrival]  # called when it is written: many in a row take half the time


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
        self._arrivals: deque[Arriving] = deque()
        self._sent: deque[Sent] = deque()
        self._unwritten: list[Arrival] = []
        self._unnoted: list[Sent] = []
        self._lock = threading.Lock()

    def add(self, entry: Arriving | Sent) -> bool:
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
            for _ in range(1 + bool(self._unwritten) + len(self._arrivals) // _BATCH):
                self._unwritten = self._unwritten or list(_made(_take(self._arrivals)))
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


def _made(batch: list[Arriving]) -> Iterator[Arrival]:
    for make in batch:
        try:
            yield make()
        except Exception as error:  # one message's fault must not keep the others from being remembered
            log.error("a message goes unremembered: %s", describe_fault(error))


def _take(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(min(len(queue), _BATCH))]
