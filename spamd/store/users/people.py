"""What is kept about users: when they were active, whom they write to, their rate and their keys."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.schema import activity, correspondents, erasures, secret_keys, users

_ERASED_SINCE = sa.select(erasures).where(erasures.c.time >= sa.bindparam("since"))


class Erasures(NamedTuple):
    times: Mapping[str, float]  # by the digest of the user's name

    def cover(self, user: str, time: float) -> bool:
        """Whether the user was forgotten after this time."""
        return bool(self.times) and time <= self.times.get(_digest(user), float("-inf"))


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
        tables: dict[sa.Table, list[dict[str, Any]]] = {
            activity: [
                {"name": x, "hour": int(time // 3600), "time": time} for x, time in sorted(active.items())
            ],
            correspondents: [
                {"name": x, "pair": pair, "time": time} for (x, pair), time in sorted(wrote.items())
            ],
        }
        with self._database.write() as connection:
            erased = erased_since(connection, 0)
            for table, offered in tables.items():
                if rows := [x for x in offered if not erased.cover(x["name"], x["time"])]:
                    connection.execute(self._database.upsert(table, lambda new: {"time": new.time}), rows)

    def erasures(self) -> Erasures:
        with self._database.read() as connection:
            return erased_since(connection, 0)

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
            if not erased_since(connection, until).cover(user, until):
                row = {"name": user, "allowance": 0, "allowance_at": 0, "settled_until": until}
                connection.execute(upsert, row)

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
            connection.execute(erasures.delete().where(erasures.c.time < active_before))


def note_erasure(connection: sa.Connection, user: str, now: float) -> None:
    connection.execute(erasures.delete().where(erasures.c.digest == _digest(user)))
    connection.execute(erasures.insert().values(digest=_digest(user), time=now))


def erased_since(connection: sa.Connection, since: float) -> Erasures:
    """Whoever writes a user's data asks this in the same transaction."""
    return Erasures({x.digest: x.time for x in connection.execute(_ERASED_SINCE, {"since": since})})


def _digest(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()
