"""How processes on any node work together: one at a time does a duty, and all answer a call."""

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.schema import leases, roll

UPKEEP = "upkeep"  # a running daemon holds it, so commands leave the checkpoints to that one
LONGEST = 60  # seconds; a lease that ends later was taken on a wrong clock, and is void


def _is_running(now: float) -> sa.ColumnElement[bool]:
    return leases.c.until.between(now, now + LONGEST)


class Leases:
    """Lets one node at a time do a duty, and another take over when it dies."""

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


class RollCall:
    """Each member counts the calls made to it, and the calls that it has answered."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def join(self, name: str, now: float, seconds: float) -> None:
        """Begins or renews a membership."""
        upsert = self._database.upsert(roll, lambda new: {"until": new.until})
        with self._database.jot() as connection:
            connection.execute(upsert, {"name": name, "until": now + seconds, "called": 0, "answered": 0})

    def leave(self, name: str) -> None:
        with self._database.jot() as connection:
            connection.execute(roll.delete().where(roll.c.name == name))

    def call(self, caller: str, now: float) -> dict[str, int]:
        """Drops lapsed members, and returns the number of this call to each of the others."""
        others = roll.c.name != caller
        # Locked in order, so that two callers cannot deadlock.
        query = sa.select(roll).where(others).order_by(roll.c.name).with_for_update()
        with self._database.jot() as connection:
            members = connection.execute(query).all()
            calls = {x.name: x.called + 1 for x in members if now <= x.until <= now + LONGEST}
            lapsed = [x.name for x in members if x.name not in calls]
            connection.execute(roll.delete().where(roll.c.name.in_(lapsed)))
            connection.execute(roll.update().where(roll.c.name.in_(calls)).values(called=roll.c.called + 1))
        return calls

    def unanswered(self, name: str) -> int:
        """The number of the latest call to a member, or 0 if it has answered that."""
        query = sa.select(roll.c.called).where(roll.c.name == name, roll.c.called > roll.c.answered)
        return max((int(call) for (call,) in self._database.rows(query)), default=0)

    def answer(self, name: str, call: int) -> None:
        with self._database.jot() as connection:
            connection.execute(roll.update().where(roll.c.name == name).values(answered=call))

    def are_answered(self, calls: dict[str, int]) -> bool:
        members = self._database.rows(sa.select(roll.c.name, roll.c.answered))
        return all(answered >= calls.get(name, 0) for name, answered in members)
