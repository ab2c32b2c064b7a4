"""Read-only views for the admin, and the two tables that only those views read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from spamd.lesson import Source
from spamd.store.backends.database import Database
from spamd.store.records import LAST_TIME, Mail, first_id, mail_in
from spamd.store.schema import drifts, lessons, mail, traffic

HOUR = 3600
_NOT_INFERRED = [source for source in Source if not source.is_inferred]
_IS_STATED = lessons.c.source.in_([source for source in Source if source.overrides])


@dataclass(frozen=True, slots=True)
class Search:
    """Mail that meets every condition given. Text matches in part, in any letter case."""

    text: str = ""  # in the sender, a recipient or the subject
    sender: str = ""
    recipient: str = ""
    subject: str = ""
    label: str = ""
    since: float | None = None
    until: float | None = None

    def where(self) -> list[sa.ColumnElement[bool]]:
        text = self.text
        conditions = [
            (self.label, mail.c.label == self.label),
            (self.sender, _holds(mail.c.sender, self.sender.lower())),
            (self.recipient, _holds(mail.c.users, self.recipient.lower())),
            (self.subject, _holds(mail.c.folded, self.subject.casefold())),
            (
                text,
                _holds(mail.c.folded, text.casefold())
                | _holds(mail.c.sender, text.lower())
                | _holds(mail.c.users, text.lower()),
            ),
            (self.since is not None, mail.c.id >= _id_at(self.since)),
            (self.until is not None, mail.c.id < _id_at(self.until)),
        ]
        return [condition for is_given, condition in conditions if is_given]


def _holds(column: sa.Column[Any], text: str) -> sa.ColumnElement[bool]:
    # No database takes a lone surrogate, and PostgreSQL takes no NUL. Neither is ever stored.
    text = text.replace("\0", "\ud800").encode(errors="replace").decode()[:320]
    # One finished pattern: SQLite would join `contains`' three pieces again for every row.
    pattern = text.replace("/", "//").replace("%", "/%").replace("_", "/_")
    return column.like(f"%{pattern}%", escape="/")


def _id_at(time: float | None) -> str:
    return first_id(min(time or 0, LAST_TIME))


class Tally(NamedTuple):
    hour: int  # since 1970
    label: str
    messages: int


class Correction(NamedTuple):
    hour: int
    verdict: str
    label: str
    reports: int


class Labelled(NamedTuple):
    identity: str
    label: str
    source: str


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def search(self, search: Search, limit: int, skip: int = 0, nearest: float | None = None) -> list[Mail]:
        """The newest first, or else those whose score is nearest to `nearest`."""
        order = [] if nearest is None else [sa.func.abs(mail.c.score - nearest)]
        query = sa.select(*mail.c[Mail._fields]).where(*search.where()).order_by(*order, mail.c.id.desc())
        return [
            found[0]
            for row in self._database.rows(query.limit(limit).offset(skip))
            if (found := mail_in(row))
        ]

    def volume(self, since: float) -> list[Tally]:
        group = traffic.c["hour", "label"]
        query = sa.select(*group, sa.func.sum(traffic.c.messages)).where(traffic.c.hour >= int(since // HOUR))
        return [
            Tally(hour, label, int(count))
            for hour, label, count in self._database.rows(query.group_by(*group))
        ]

    def bands(self, since: float) -> list[tuple[int, str, int]]:
        """(score rounded down, label, messages)"""
        group = traffic.c["band", "label"]
        query = sa.select(*group, sa.func.sum(traffic.c.messages)).where(traffic.c.hour >= int(since // HOUR))
        return [
            (band, label, int(count)) for band, label, count in self._database.rows(query.group_by(*group))
        ]

    def corrections(self, since: float) -> list[Correction]:
        """Stated lessons in force that differ from the verdict that their message got."""
        group = (sa.func.floor(lessons.c.time / HOUR).label("hour"), *lessons.c["verdict", "label"])
        query = sa.select(*group, sa.func.count()).where(
            _IS_STATED,
            lessons.c.time.between(since, LAST_TIME),
            lessons.c.in_force,
            lessons.c.verdict != lessons.c.label,
        )
        return [Correction(int(hour), *rest) for hour, *rest in self._database.rows(query.group_by(*group))]

    def labelled(self, identities: Sequence[str]) -> list[Labelled]:
        """The stated and imported lessons in force about these messages; oldest first."""
        query = sa.select(*lessons.c[Labelled._fields]).where(lessons.c.identity.in_(identities))
        rows = self._database.rows(query.where(lessons.c.in_force).order_by(lessons.c.position))
        # Filtered here, lest SQLite prefer its index by source.
        return [Labelled(*row) for row in rows if row.source in _NOT_INFERRED]

    def span(self, sources: Sequence[Source]) -> float:
        """Seconds from the first lesson of these sources to the latest."""
        query = sa.select(sa.func.max(lessons.c.time) - sa.func.min(lessons.c.time))
        return float(
            self._database.rows(query.where(lessons.c.source.in_(sources), lessons.c.time < LAST_TIME))[0][0]
            or 0
        )

    def note_drift(self, time: float, error_rate: float) -> None:
        upsert = self._database.upsert(drifts, lambda new: {"error_rate": new.error_rate})
        with self._database.write() as connection:
            connection.execute(upsert, {"time": time, "error_rate": error_rate})

    def drifts(self, since: float) -> list[tuple[float, float]]:
        """(time, error rate since the change), oldest first."""
        query = sa.select(drifts).where(drifts.c.time >= since).order_by(drifts.c.time)
        return [(time, rate) for time, rate in self._database.rows(query)]

    def expire(self, before: float) -> None:
        with self._database.write() as connection:
            connection.execute(traffic.delete().where(traffic.c.hour < before // HOUR))
            connection.execute(drifts.delete().where(drifts.c.time < before))
