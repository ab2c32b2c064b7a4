"""What goes into the store and comes out of it. No SQL."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from spamd.lesson import Source

ADMIN = ""  # the teacher of what the admin learns or imports
_SOURCES = {source.value: source for source in Source}


class Lesson(NamedTuple):
    time: float
    label: str
    source: Source
    teacher: str
    identity: str  # the same for every copy of one message
    mail_id: str | None  # of the remembered message, if there was one
    verdict: str | None  # the label that we gave it then
    copy_key: str  # with `signature`, finds near copies
    signature: bytes
    excerpt: bytes
    owner: str = ""
    position: int = 0
    replaces: int | None = None
    in_force: bool = True
    stamp: int = 0  # of the append that added it


def lessons_in(rows: Iterable[Any]) -> list[Lesson]:
    """The rows have a column for each field."""
    return [Lesson._make((time, label, _SOURCES[source], *rest)) for time, label, source, *rest in rows]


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


class Mail(NamedTuple):
    id: str
    sender: str
    users: str  # one a line
    subject: str
    label: str
    score: float
    reason: str
    outcome: str

    @property
    def time(self) -> float:
        return time_of(self.id)


class Arrival(NamedTuple):
    mail: Mail
    excerpt: bytes
    sketch: bytes | None  # None if it reached no mailbox, so that nobody can report it or be silent on it
