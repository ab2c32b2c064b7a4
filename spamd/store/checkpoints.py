"""Saves models, which spares a replay of the log. The feed reads them."""

import os
from collections.abc import Mapping

import sqlalchemy as sa

from spamd.store.database import Database
from spamd.store.feed import NEWEST_FIRST, checksum
from spamd.store.records import Head
from spamd.store.schema import checkpoint_chunks as chunk_table
from spamd.store.schema import checkpoints

CHUNK = 4 << 20
KEPT = 2
_ABANDONED_SECONDS = 600


class Checkpoints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, head: Head, version: str, parts: Mapping[str, bytes], now: float) -> None:
        """Each chunk is its own transaction, so that a report never waits for the whole."""
        name = os.urandom(8).hex()
        self._drop_old(now)  # on a full disk, what an earlier attempt left is in the way
        with self._database.write() as connection:
            connection.execute(
                checkpoints.insert().values(id=name, time=now, version=version, **head._asdict())
            )
        for part, data in parts.items():
            for number, start in enumerate(range(0, len(data) or 1, CHUNK)):
                row = {
                    "checkpoint": name,
                    "part": part,
                    "number": number,
                    "data": data[start : start + CHUNK],
                }
                with self._database.write() as connection:
                    connection.execute(chunk_table.insert(), row)
        with self._database.write() as connection:
            finish = checkpoints.update().where(checkpoints.c.id == name)
            connection.execute(finish.values(checksum=checksum(head, parts)))
        self._drop_old(now)

    def _drop_old(self, now: float) -> None:
        with self._database.write() as connection:
            rows = connection.execute(sa.select(checkpoints).order_by(sa.text(NEWEST_FIRST))).all()
            whole = [row for row in rows if row.checksum is not None]
            # An earlier epoch holds traces of lessons that were taken back.
            kept = [row.id for row in whole[:KEPT] if row.epoch == whole[0].epoch]
            growing = [row for row in rows if row.checksum is None and row.time > now - _ABANDONED_SECONDS]
            doomed = [row.id for row in rows if row.id not in kept and row not in growing[:KEPT]]
            connection.execute(checkpoints.delete().where(checkpoints.c.id.in_(doomed)))
            connection.execute(
                chunk_table.delete().where(chunk_table.c.checkpoint.not_in(sa.select(checkpoints.c.id)))
            )
