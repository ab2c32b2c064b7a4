"""Read-only views for the admin, and the two tables that only those views read."""

import sqlalchemy as sa

from spamd.store.database import Database
from spamd.store.schema import drifts, traffic


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note_drift(self, time: float, error_rate: float) -> None:
        upsert = self._database.upsert(drifts, lambda new: {"error_rate": new.error_rate})
        with self._database.write() as connection:
            connection.execute(upsert, {"time": time, "error_rate": error_rate})

    def drifts(self, since: float) -> list[tuple[float, float]]:
        """(time, error rate since the change), oldest first."""
        with self._database.read() as connection:
            rows = connection.execute(sa.select(drifts).where(drifts.c.time >= since).order_by(drifts.c.time))
            return [(time, rate) for time, rate in rows]

    def expire(self, before: float) -> None:
        with self._database.write() as connection:
            connection.execute(traffic.delete().where(traffic.c.hour < before // 3600))
            connection.execute(drifts.delete().where(drifts.c.time < before))
