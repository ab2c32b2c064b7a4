"""Read-only views for the admin, and the two tables that only those views read."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from spamd.lesson import Source
from spamd.store.backends.database import Database
from spamd.store.records import LAST_TIME, QUARTER, Mail, mail_in
from spamd.store.schema import drifts, lessons, mail, traffic
from spamd.store.search import Search

_NOT_INFERRED = [source for source in Source if not source.is_inferred]
_STATED = [source for source in Source if source.overrides]


class Tally(NamedTuple):
    time: int  # when its quarter of an hour began
    label: str
    fate: str
    messages: int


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
        ids = sa.select(mail.c.id).where(*search.where()).order_by(*order, mail.c.id.desc())
        # Only the ids are sorted, which takes half as long as with whole rows.
        query = sa.select(*mail.c[Mail._fields]).where(mail.c.id.in_(ids.limit(limit).offset(skip)))
        rows = self._database.rows(query.order_by(*order, mail.c.id.desc()))
        return [found[0] for row in rows if (found := mail_in(row))]

    def count(self, search: Search) -> int:
        query = sa.select(sa.func.count()).select_from(mail).where(*search.where())
        return int(self._database.rows(query)[0][0])

    def volume(self, since: float) -> list[Tally]:
        rows = self._traffic(since, "quarter", "label", "fate")
        return [Tally(quarter * QUARTER, label, fate, int(count)) for quarter, label, fate, count in rows]

    def bands(self, since: float) -> list[tuple[int, str, int]]:
        """(score rounded down, label, messages)"""
        return [(band, label, int(count)) for band, label, count in self._traffic(since, "band", "label")]

    def _traffic(self, since: float, *names: str) -> Sequence[Any]:
        query = sa.select(*traffic.c[names], sa.func.sum(traffic.c.messages)).group_by(*traffic.c[names])
        return self._database.rows(query.where(traffic.c.quarter >= int(since // QUARTER)))

    def mistakes(self, since: float, junk: Collection[str]) -> list[tuple[float, bool]]:
        """When each wrong verdict was first corrected, and whether it was a miss. One for each message."""

        def corrects(table: sa.FromClause) -> sa.ColumnElement[bool]:
            is_wrong = table.c.label.in_(junk) != table.c.verdict.in_(junk)
            return table.c.in_force & is_wrong

        earlier = lessons.alias()
        is_repeated = sa.exists().where(
            earlier.c.identity == lessons.c.identity,
            earlier.c.position < lessons.c.position,
            (earlier.c.source + "").in_(_STATED),  # concatenated, lest SQLite prefer its index by source
            earlier.c.verdict == lessons.c.verdict,
            corrects(earlier),
        )
        query = sa.select(lessons.c.time, lessons.c.label).where(
            lessons.c.source.in_(_STATED), lessons.c.time.between(since, LAST_TIME), corrects(lessons)
        )
        return [(time, label in junk) for time, label in self._database.rows(query.where(~is_repeated))]

    def labelled(self, identities: Sequence[str]) -> list[Labelled]:
        """The stated and imported lessons in force about these messages; oldest first."""
        query = sa.select(*lessons.c[Labelled._fields]).where(lessons.c.identity.in_(identities))
        rows = self._database.rows(query.where(lessons.c.in_force).order_by(lessons.c.position))
        # Filtered here, lest SQLite prefer its index by source.
        return [Labelled(*row) for row in rows if row.source in _NOT_INFERRED]

    def teachers(self) -> list[tuple[str, Source, str, int]]:
        """(teacher, source, label, lessons in force)"""
        group = lessons.c["teacher", "source", "label"]
        rows = self._database.rows(
            sa.select(*group, sa.func.count()).where(lessons.c.in_force).group_by(*group)
        )
        return [(name, Source(x), label, count) for name, x, label, count in rows if x in list(Source)]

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
            connection.execute(traffic.delete().where(traffic.c.quarter < before // QUARTER))
            connection.execute(drifts.delete().where(drifts.c.time < before))
