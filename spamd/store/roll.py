"""The workers on all nodes, so that one can call the others and wait for their answers."""

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.leases import LONGEST
from spamd.store.schema import roll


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
