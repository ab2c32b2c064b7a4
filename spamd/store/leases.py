"""Lets one node at a time do a duty, and another take over when it dies."""

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.schema import leases

UPKEEP = "upkeep"  # a running daemon holds it, so commands leave the checkpoints to that one
LONGEST = 60  # seconds; a lease that ends later was taken on a wrong clock, and is void


def _is_running(now: float) -> sa.ColumnElement[bool]:
    return leases.c.until.between(now, now + LONGEST)


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, duty: str, holder: str, now: float, seconds: float) -> bool:
        """Takes or renews the lease. Nodes' clocks must agree to well within `seconds`."""
        upsert = self._database.upsert(
            leases,
            lambda new: {"holder": new.holder, "until": new.until},
            where=lambda new: (leases.c.holder == new.holder) | ~_is_running(now),
        )
        with self._database.write() as connection:
            row = {"duty": duty, "holder": holder, "until": now + seconds}
            connection.execute(upsert, row)
            return bool(connection.scalar(sa.select(leases.c.holder).where(leases.c.duty == duty)) == holder)

    def release(self, duty: str, holder: str) -> None:
        with self._database.write() as connection:
            connection.execute(leases.delete().where(leases.c.duty == duty, leases.c.holder == holder))

    def holder(self, duty: str, now: float) -> str | None:
        with self._database.read() as connection:
            holder: str | None = connection.scalar(
                sa.select(leases.c.holder).where(leases.c.duty == duty, _is_running(now))
            )
        return holder
