"""What is kept about users: when they were active, whom they write to, their rate and their keys."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from spamd.store.database import Database
from spamd.store.schema import activity, correspondents, secret_keys, users


class Key(NamedTuple):
    digest: str
    user: str
    time: float
    revoked: bool


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, active: Mapping[str, float], wrote: Mapping[tuple[str, int], float]) -> None:
        """When each user was last active, and last wrote to each correspondent."""
        tables = {
            activity: [
                {"name": x, "hour": int(time // 3600), "time": time} for x, time in sorted(active.items())
            ],
            correspondents: [
                {"name": x, "pair": pair, "time": time} for (x, pair), time in sorted(wrote.items())
            ],
        }
        with self._database.write() as connection:
            for table, rows in tables.items():
                if rows:
                    connection.execute(self._database.upsert(table, lambda new: {"time": new.time}), rows)

    def unsettled(self, active_before: float) -> list[tuple[str, float, float]]:
        """(user, settled until, last active before `active_before`), where the last is the later."""
        settled = sa.func.coalesce(sa.func.max(users.c.settled_until), 0.0)
        active = sa.func.max(activity.c.time)
        query = sa.select(activity.c.name, settled, active).outerjoin(users, users.c.name == activity.c.name)
        query = (
            query.where(activity.c.time <= active_before).group_by(activity.c.name).having(active > settled)
        )
        with self._database.read() as connection:
            return [
                (name, since, until)
                for name, since, until in connection.execute(query.order_by(activity.c.name))
            ]

    def settle(self, user: str, until: float) -> None:
        upsert = self._database.upsert(users, lambda new: {"settled_until": new.settled_until})
        with self._database.write() as connection:
            connection.execute(
                upsert, {"name": user, "allowance": 0, "allowance_at": 0, "settled_until": until}
            )

    def spend(self, user: str, reports: int, now: float, burst: int, per_second: float) -> bool:
        """A token bucket in the database, so that all workers and nodes share it."""
        lock = self._database.upsert(users, lambda new: {"name": new.name})
        first = {"name": user, "allowance": burst, "allowance_at": now, "settled_until": 0}
        with self._database.write() as connection:
            connection.execute(lock, first)
            bucket = sa.select(users.c.allowance, users.c.allowance_at).where(users.c.name == user)
            left, at = connection.execute(bucket).one()
            left = min(burst, left + max(0, now - at) * per_second) - min(reports, burst)
            if left >= 0:
                connection.execute(
                    users.update().where(users.c.name == user).values(allowance=left, allowance_at=now)
                )
        return bool(left >= 0)

    def add_key(self, digest: str, user: str, time: float) -> None:
        with self._database.write() as connection:
            connection.execute(
                secret_keys.insert().values(digest=digest, name=user, time=time, revoked=False)
            )

    def revoke_keys(self, user: str) -> int:
        change = secret_keys.update().where(secret_keys.c.name == user, ~secret_keys.c.revoked)
        with self._database.write() as connection:
            return connection.execute(change.values(revoked=True)).rowcount

    def keys(self, digest: str | None = None) -> list[Key]:
        query = sa.select(secret_keys).order_by(secret_keys.c.name, secret_keys.c.time)
        with self._database.read() as connection:
            rows = connection.execute(query.where(secret_keys.c.digest == digest) if digest else query)
            return [Key(*row) for row in rows]

    def expire(self, active_before: float, wrote_before: float) -> None:
        with self._database.write() as connection:
            connection.execute(activity.delete().where(activity.c.time < active_before))
            connection.execute(correspondents.delete().where(correspondents.c.time < wrote_before))
            idle = (users.c.allowance_at < active_before) & (users.c.settled_until < active_before)
            connection.execute(users.delete().where(idle))
