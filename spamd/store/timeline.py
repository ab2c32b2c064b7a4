"""What the site knows of its clock, and the repair of times that a wrong clock has stored."""

from typing import NamedTuple

import sqlalchemy as sa

from spamd.lesson import DAY, Source
from spamd.store import schema
from spamd.store.backends.database import Database
from spamd.store.log.head import raise_epoch
from spamd.store.records import QUARTER
from spamd.store.schema import lessons, logins, timeline, traffic

_TIMES = (
    schema.activity.c.time,
    schema.checkpoints.c.time,
    schema.contacts.c.first,
    schema.contacts.c.time,
    schema.correspondents.c.time,
    schema.erasures.c.time,
    schema.secret_keys.c.time,
    schema.users.c.allowance_at,
    schema.users.c.settled_until,
)


class ClockRecord(NamedTuple):
    believed: float  # the latest time that has surely come
    seen: float  # what the clock last showed
    steady_since: float  # what it showed after its last leap


class Timeline:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> ClockRecord | None:
        rows = self._database.rows(sa.select(*timeline.c[ClockRecord._fields]))
        return ClockRecord(*rows[0]) if rows else None

    def write(self, record: ClockRecord) -> None:
        upsert = self._database.upsert(timeline, lambda new: {name: new[name] for name in record._fields})
        with self._database.write() as connection:
            connection.execute(upsert, {"id": 0, **record._asdict()})

    def pull_back(self, horizon: float, now: float) -> int:
        """Dates to `now` what is dated after `horizon`, and returns how much that was.

        Remembered mail keeps its date, which is part of the id that its recipient has.
        """
        # Naming the sources lets the index by source and time serve.
        is_ahead = lessons.c.source.in_(list(Source)) & (lessons.c.time > horizon)
        with self._database.write() as connection:
            if moved := connection.execute(lessons.update().where(is_ahead).values(time=now)).rowcount:
                raise_epoch(connection)  # the model has faded by the time between
            for time in _TIMES:
                moved += connection.execute(
                    time.table.update().where(time > horizon).values({time: now})
                ).rowcount
            self._recount(connection, int(horizon // QUARTER), int(now // QUARTER))
            connection.execute(logins.delete().where(logins.c.until > horizon + DAY))  # none lasts a day
            connection.execute(schema.drifts.delete().where(schema.drifts.c.time > horizon))
        return moved

    def _recount(self, connection: sa.Connection, last_quarter: int, quarter: int) -> None:
        add = self._database.upsert(traffic, lambda new: {"messages": traffic.c.messages + new.messages})
        is_ahead = traffic.c.quarter > last_quarter
        for row in connection.execute(sa.select(traffic).where(is_ahead).with_for_update()).mappings().all():
            connection.execute(add, {**row, "quarter": quarter})
        connection.execute(traffic.delete().where(is_ahead))
