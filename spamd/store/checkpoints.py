"""Saved models. They only spare a replay of the log, so a damaged one is skipped."""

import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

import sqlalchemy as sa

from spamd.failures import StoreUnavailable
from spamd.store.database import Database
from spamd.store.lessons import Head
from spamd.store.schema import checkpoint_chunks as chunk_table
from spamd.store.schema import checkpoints

log = logging.getLogger(__name__)

CHUNK = 4 << 20
KEPT = 2
_ABANDONED_SECONDS = 600
_NEWEST_FIRST = (checkpoints.c.epoch.desc(), checkpoints.c.position.desc(), checkpoints.c.time.desc())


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
            connection.execute(finish.values(checksum=_checksum(head, parts)))
        self._drop_old(now)

    def _drop_old(self, now: float) -> None:
        with self._database.write() as connection:
            rows = connection.execute(sa.select(checkpoints).order_by(*_NEWEST_FIRST)).all()
            whole = [row for row in rows if row.checksum is not None]
            # An earlier epoch holds traces of lessons that were taken back.
            kept = [row.id for row in whole[:KEPT] if row.epoch == whole[0].epoch]
            growing = [row for row in rows if row.checksum is None and row.time > now - _ABANDONED_SECONDS]
            doomed = [row.id for row in rows if row.id not in kept and row not in growing[:KEPT]]
            connection.execute(checkpoints.delete().where(checkpoints.c.id.in_(doomed)))
            connection.execute(
                chunk_table.delete().where(chunk_table.c.checkpoint.not_in(sa.select(checkpoints.c.id)))
            )

    def sound(self, version: str, epoch: int | None) -> Iterator[tuple[Head, dict[str, bytes]]]:
        """The undamaged checkpoints of a version, newest first; of any epoch if None."""
        query = sa.select(checkpoints).where(
            checkpoints.c.version == version, checkpoints.c.checksum.is_not(None)
        )
        query = query if epoch is None else query.where(checkpoints.c.epoch == epoch)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(*_NEWEST_FIRST)).all()
        for row in rows:
            head = Head(row.epoch, row.position)
            try:
                parts = self._parts(row.id)
            except (StoreUnavailable, TypeError):  # SQLite lets any type stand in a damaged column
                parts = {}
            if _checksum(head, parts) == row.checksum:
                yield head, parts
            else:
                log.warning("the checkpoint at lesson %s is damaged; using the lesson log", row.position)

    def _parts(self, name: str) -> dict[str, bytes]:
        query = sa.select(chunk_table.c.part, chunk_table.c.data).where(chunk_table.c.checkpoint == name)
        pieces = defaultdict(list)
        with self._database.read() as connection:
            for part, data in connection.execute(query.order_by(chunk_table.c.part, chunk_table.c.number)):
                pieces[part].append(data)
        return {part: b"".join(data) for part, data in pieces.items()}


def _checksum(head: Head, parts: Mapping[str, bytes]) -> int:
    # The epoch is left out, because a restore renumbers it.
    checksum = zlib.crc32(repr((head.position, sorted(parts))).encode())
    for part in sorted(parts):
        checksum = zlib.crc32(parts[part], checksum)
    return checksum
