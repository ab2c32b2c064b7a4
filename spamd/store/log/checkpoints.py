"""Saved models, which spare a replay of the log."""

import os
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from spamd.failures import StoreUnavailable
from spamd.store.backends.database import Database
from spamd.store.log.head import holds, read_head
from spamd.store.log.lessons import chunks
from spamd.store.records import Head
from spamd.store.schema import checkpoint_parts, checkpoints

PARTS_AT_ONCE = 16
KEPT = 2
_ABANDONED_SECONDS = 600
NEWEST_FIRST = [column.desc() for column in checkpoints.c["epoch", "position", "time"]]


class DamagedCheckpoint(Exception):
    """A part is missing, unreadable or not what was saved."""


class SavedModel(Mapping[str, bytes]):
    """Read one part at a time, so that loading needs no room for a second model."""

    def __init__(self, database: Database, key: str, head: Head) -> None:
        self._database, self._key, self.head = database, key, head

    def __getitem__(self, name: str) -> bytes:
        query = sa.select(checkpoint_parts.c.checksum, checkpoint_parts.c.data).where(
            checkpoint_parts.c.checkpoint == self._key
        )
        try:
            rows = self._database.rows(query.where(checkpoint_parts.c.name == name))
        except StoreUnavailable as failure:
            raise DamagedCheckpoint(name) from failure
        for expected, data in rows:
            # SQLite lets any type stand in a damaged column.
            if isinstance(data, bytes) and _checksum(self.head, name, data) == expected:
                return data
        raise DamagedCheckpoint(name)

    def __iter__(self) -> Iterator[str]:
        query = sa.select(checkpoint_parts.c.name).where(checkpoint_parts.c.checkpoint == self._key)
        return (name for (name,) in self._database.rows(query))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Checkpoints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, head: Head, version: str, parts: Mapping[str, bytes], now: float) -> None:
        """A few parts make a transaction, so that a report never waits for the whole.

        Each first checks that the log still has the model's lessons, so none that were erased or lost
        come back in a checkpoint.
        """
        key = os.urandom(8).hex()
        rows = [
            {"checkpoint": key, "name": name, "checksum": _checksum(head, name, data), "data": data}
            for name, data in parts.items()
        ]
        with self._database.write() as connection:
            _drop_old(connection, now)  # on a full disk, what an earlier attempt left is in the way
        heading = {"id": key, "time": now, "epoch": head.epoch, "position": head.position, "version": version}
        steps: list[tuple[sa.Executable, Any]] = [
            (checkpoints.insert(), heading | {"is_whole": False}),
            *((checkpoint_parts.insert(), chunk) for chunk in chunks(rows, PARTS_AT_ONCE)),
            (checkpoints.update().where(checkpoints.c.id == key), {"is_whole": True}),
        ]
        for statement, values in steps:
            with self._database.write() as connection:
                if not holds(connection, head):
                    break
                connection.execute(statement, values)
        with self._database.write() as connection:
            _drop_old(connection, now)


def drop_outdated(connection: sa.Connection) -> None:
    """Drops those of earlier epochs, which hold traces of lessons that have left the log."""
    _drop(connection, checkpoints.c.epoch != read_head(connection).epoch)


def _drop_old(connection: sa.Connection, now: float) -> None:
    rows = connection.execute(sa.select(checkpoints).order_by(*NEWEST_FIRST)).all()
    whole = [row for row in rows if row.is_whole]
    # An earlier epoch holds traces of lessons that were taken back.
    kept = [row.id for row in whole[:KEPT] if row.epoch == whole[0].epoch]
    growing = [row for row in rows if not row.is_whole and row.time > now - _ABANDONED_SECONDS]
    doomed = [row.id for row in rows if row.id not in kept and row not in growing[:KEPT]]
    _drop(connection, checkpoints.c.id.in_(doomed))


def _drop(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    connection.execute(checkpoints.delete().where(which))
    is_orphan = checkpoint_parts.c.checkpoint.not_in(sa.select(checkpoints.c.id))
    connection.execute(checkpoint_parts.delete().where(is_orphan))


def _checksum(head: Head, name: str, data: bytes) -> int:
    # The epoch is left out, because a restore renumbers it.
    return zlib.crc32(data, zlib.crc32(f"{head.position} {name}".encode()))
