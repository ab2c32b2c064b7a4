"""What goes into the store and comes out of it, and the checks on what comes out. No SQL."""

import contextlib
import functools
import logging
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec

from spamd.lesson import Source
from spamd.likeness.fingerprint import Fingerprint
from spamd.mail.excerpt import Excerpt
from spamd.store.packed import unpack_excerpt

log = logging.getLogger(__name__)

ADMIN = ""  # the teacher of what the admin learns or imports
LAST_TIME = 2**48 // 1000  # that an id can hold
QUARTER = 900  # traffic is counted by the quarter of an hour, on which every time zone's days begin


class Lesson(NamedTuple):
    time: float
    label: str
    source: Source
    teacher: str
    identity: str  # the same for every copy of one message
    mail_id: str | None  # of the remembered message, if there was one
    verdict: str | None  # the label that we gave it then
    copy_key: str  # with the encoded `fingerprint`, finds true copies
    fingerprint: bytes
    excerpt: bytes
    owner: str = ""
    position: int = 0
    replaces: int | None = None
    in_force: bool = True
    stamp: int = 0  # of the append that added it
    shared: str = ""  # the shared address by which a reported message reached its mailbox


def lessons_in(rows: Iterable[Any]) -> list[Lesson]:
    """The rows have a column for each field. Damaged ones are left out."""
    return [lesson for row in rows if (lesson := lesson_in(row))]


def lesson_in(row: Any) -> Lesson | None:
    """None, and a line in the log, if it is damaged."""
    with contextlib.suppress(msgspec.DecodeError, UnicodeError):
        lesson = msgspec.convert(tuple(row), Lesson, builtin_types=[bytes])
        Excerpt.decode(lesson.excerpt)
        Fingerprint.decode(lesson.fingerprint)
        if 0 <= lesson.time < LAST_TIME and (lesson.replaces or 0) < lesson.position:
            return lesson
    name_damage(f"lesson {row.position}")
    return None


@functools.lru_cache(10_000)
def name_damage(what: str) -> None:
    """Once for each, however often it is read."""
    log.warning("%s is damaged, and is skipped", what)


class Tie(StrEnum):
    """What a contact is to a user, and so what its subject is."""

    SENT = "sent"  # the digest of a Message-ID
    WROTE = "wrote"  # a domain, and a word that tells its people apart
    HEARD = "heard"  # a sender with proof
    IS = "is"  # an address that the user sends from


class Contact(NamedTuple):
    name: str  # of the user
    tie: Tie
    subject: str
    display_name: str
    first: float
    time: float  # the latest
    days: int = 1  # on which there was mail


class Concern(NamedTuple):
    """Picks what can bear on one message from among all contacts and correspondents."""

    names: Sequence[str]  # of its recipients, whose own all count
    subjects: Sequence[str]  # anyone's contact with one of these counts
    pairs: Sequence[int]  # and these pairs


class Head(NamedTuple):
    """A point in the lesson log, which also stands for every lesson before it."""

    epoch: int
    position: int
    stamp: int = 0


def new_id(time: float) -> str:
    """Milliseconds, which keep the tables in order, then 80 bits that nobody can guess."""
    return first_id(time) + os.urandom(10).hex()


def first_id(time: float) -> str:
    """Sorts before every id from `time` on."""
    return f"{max(0, int(time * 1000)):012x}"


def time_of(mail_id: str) -> float:
    return int(mail_id[:12], 16) / 1000


def fold(text: str) -> str:
    r"""The form in which text is searched: SQLite ignores case only in ASCII, and PostgreSQL takes no NUL.

    >>> fold("GRO\u0308SSE") == fold("Größe")
    True
    """
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).replace("\0", "")


class Mail(NamedTuple):
    id: str
    sender: str
    users: str  # one a line
    subject: str
    label: str
    score: float
    reason: str
    outcome: str
    trial: bool = False  # scanned in trial mode, so its users never saw the verdict
    folded_name: str = ""  # the display name in From
    message_id: str = ""  # folded
    client: str = ""  # its IP address
    queue_id: str = ""  # that the MTA gave it
    queued_as: str = ""  # that the next hop gave it
    clues: bytes | None = b""  # what weighed most on arrival; see model/strongest.py
    sent_to: str = ""  # a line for each address: alone if it led to all users, else with its users, by tabs

    @property
    def recipients(self) -> dict[str, str]:
        """Each user, with the address that the sender gave if that was another."""
        found = dict.fromkeys(self.users.split("\n"), "")
        for address, *users in (line.split("\t") for line in self.sent_to.split("\n") if line):
            found.update(dict.fromkeys(users or found, address))
        return found

    def to(self, recipients: Mapping[str, str]) -> "Mail":
        """With these `recipients` in the place of its own."""
        users, sent_to = recipient_columns(recipients)
        return self._replace(users=users, sent_to=sent_to)

    @property
    def is_of_first_format(self) -> bool:
        return self.clues is None

    @property
    def fate(self) -> str:
        """Only with "delivered" did its recipients see the verdict."""
        return "trial" if self.trial and self.outcome == "delivered" else self.outcome

    @property
    def time(self) -> float:
        return time_of(self.id)


def recipient_columns(recipients: Mapping[str, str]) -> tuple[str, str]:
    """A Mail's `users` and `sent_to`, from its `recipients`."""
    led: dict[str, list[str]] = {}
    for user, address in recipients.items():
        if address:
            led.setdefault(address, []).append(user)
    lines = ["\t".join([x, *users]) if len(users) < len(recipients) else x for x, users in led.items()]
    return "\n".join(recipients), "\n".join(lines)


def mail_in(row: Any) -> tuple[Mail, Excerpt] | None:
    """The row has Mail's columns and then, if wanted, the excerpt. None, and logged, if it is damaged."""
    with contextlib.suppress(msgspec.DecodeError, ValueError, TypeError):
        mail = msgspec.convert(tuple(row[: len(Mail._fields)]), Mail)
        if re.fullmatch("[0-9a-f]{32}", mail.id) and math.isfinite(mail.score):
            return mail, unpack_excerpt(row.excerpt) if len(row) > len(mail) else Excerpt()
    name_damage(f"remembered message {row.id!a}")
    return None


class Arrival(NamedTuple):
    mail: Mail
    excerpt: bytes  # see packed.py
    sketch: bytes | None  # None if it reached no mailbox, so that nobody can report it or be silent on it
