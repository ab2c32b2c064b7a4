"""A checkpoint as it is read: one part at a time, so that loading needs no room for a second model."""

import zlib
from collections.abc import Iterator, Mapping

import sqlalchemy as sa

from spamd.failures import StoreUnavailable
from spamd.store.database import Database
from spamd.store.records import Head
from spamd.store.schema import checkpoint_parts as parts


class DamagedCheckpoint(Exception):
    """A part is missing, unreadable or not what was saved."""


class SavedModel(Mapping[str, bytes]):
    def __init__(self, database: Database, key: str, head: Head) -> None:
        self._database, self._key, self.head = database, key, head

    def __getitem__(self, name: str) -> bytes:
        query = sa.select(parts.c.checksum, parts.c.data).where(parts.c.checkpoint == self._key)
        try:
            rows = self._database.rows(query.where(parts.c.name == name))
        except StoreUnavailable as failure:
            raise DamagedCheckpoint(name) from failure
        for expected, data in rows:
            # SQLite lets any type stand in a damaged column.
            if isinstance(data, bytes) and checksum(self.head, name, data) == expected:
                return data
        raise DamagedCheckpoint(name)

    def __iter__(self) -> Iterator[str]:
        query = sa.select(parts.c.name).where(parts.c.checkpoint == self._key)
        return (name for (name,) in self._database.rows(query))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def checksum(head: Head, name: str, data: bytes) -> int:
    # The epoch is left out, because a restore renumbers it.
    return zlib.crc32(data, zlib.crc32(f"{head.position} {name}".encode()))
