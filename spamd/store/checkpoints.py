"""Saves models, which spares a replay of the log. The feed reads them."""

import os
from collections.abc import Mapping

import sqlalchemy as sa

from spamd.store.database import Database
from spamd.store.lessons import chunks
from spamd.store.records import Head
from spamd.store.saved_model import checksum
from spamd.store.schema import checkpoint_parts, checkpoints

PARTS_AT_ONCE = 16
KEPT = 2
_ABANDONED_SECONDS = 600
NEWEST_FIRST = [column.desc() for column in checkpoints.c["epoch", "position", "time"]]


class Checkpoints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, head: Head, version: str, parts: Mapping[str, bytes], now: float) -> None:
        """A few parts make a transaction, so that a report never waits for the whole."""
        key = os.urandom(8).hex()
        rows = [
            {"checkpoint": key, "name": name, "checksum": checksum(head, name, data), "data": data}
            for name, data in parts.items()
        ]
        with self._database.write() as connection:
            _drop_old(connection, now)  # on a full disk, what an earlier attempt left is in the way
        with self._database.write() as connection:
            heading = {"id": key, "time": now, "version": version, "is_whole": False}
            connection.execute(checkpoints.insert(), heading | head._asdict())
        for chunk in chunks(rows, PARTS_AT_ONCE):
            with self._database.write() as connection:
                connection.execute(checkpoint_parts.insert(), chunk)
        with self._database.write() as connection:
            connection.execute(checkpoints.update().where(checkpoints.c.id == key).values(is_whole=True))
            _drop_old(connection, now)


def _drop_old(connection: sa.Connection, now: float) -> None:
    rows = connection.execute(sa.select(checkpoints).order_by(*NEWEST_FIRST)).all()
    whole = [row for row in rows if row.is_whole]
    # An earlier epoch holds traces of lessons that were taken back.
    kept = [row.id for row in whole[:KEPT] if row.epoch == whole[0].epoch]
    growing = [row for row in rows if not row.is_whole and row.time > now - _ABANDONED_SECONDS]
    doomed = [row.id for row in rows if row.id not in kept and row not in growing[:KEPT]]
    connection.execute(checkpoints.delete().where(checkpoints.c.id.in_(doomed)))
    is_orphan = checkpoint_parts.c.checkpoint.not_in(sa.select(checkpoints.c.id))
    connection.execute(checkpoint_parts.delete().where(is_orphan))
