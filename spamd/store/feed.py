"""All that scoring reads: lessons, checkpoints and correspondents. Plain SQL that both databases run."""

import logging
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from spamd.failures import StoreUnavailable
from spamd.lesson import Source
from spamd.store.database import Database
from spamd.store.records import Head, Lesson, lessons_in

log = logging.getLogger(__name__)

NEWEST_FIRST = "epoch DESC, position DESC, time DESC"  # of checkpoints
_HEAD = "SELECT epoch, position FROM log_head"
_WHOLE = f"SELECT {', '.join(Lesson._fields)} FROM lessons"
_BRIEF = _WHOLE.replace("excerpt", "substr(signature, 1, 0)")  # empty bytes


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def head(self) -> Head:
        return Head(*self._database.rows(_HEAD)[0])

    def after(self, position: int, limit: int) -> tuple[Head, list[Lesson]]:
        """The next lessons in order, with the head of the log that they were read from."""
        sql = f"{_WHOLE} WHERE position > :position ORDER BY position LIMIT :limit"
        with self._database.snapshot() as query:
            head = Head(*query(_HEAD, {})[0])
            rows = query(sql, {"position": position, "limit": limit}) if head.position > position else []
        return head, lessons_in(rows)

    def at(self, position: int) -> Lesson | None:
        rows = self._database.rows(f"{_WHOLE} WHERE position = :position", position=position)
        return next(iter(lessons_in(rows)), None)

    def stated(self, after: int, until: int, since: float, limit: int) -> list[Lesson]:
        """The newest reports and admin's lessons in force, up to `limit` of each, without excerpts."""
        # Concatenating keeps SQLite off the index by source, which it would read whole on every poll.
        sql = f"""{_BRIEF} WHERE position > :after AND position <= :until AND source || '' = :source
            AND in_force AND time >= :since ORDER BY position DESC LIMIT :limit"""
        span = {"after": after, "until": until, "since": since, "limit": limit}
        with self._database.snapshot() as query:
            rows = [row for x in Source if x.overrides for row in query(sql, span | {"source": x.value})]
        return sorted(lessons_in(rows), key=lambda lesson: lesson.position)

    def akin(self, identity: str, copy_key: str, limit: int) -> list[Lesson]:
        """Lessons in force about this message or possibly a near copy; newest first, without excerpts."""
        rows: list[Any] = []
        with self._database.snapshot() as query:
            for column, key in (("identity", identity), ("copy_key", copy_key)):
                sql = f"{_BRIEF} WHERE {column} = :key AND in_force ORDER BY position DESC LIMIT :limit"
                rows += query(sql, {"key": key, "limit": limit})
        return sorted(set(lessons_in(rows)), key=lambda lesson: -lesson.position)

    def correspondents(self, since: float, limit: int) -> list[int]:
        sql = "SELECT pair FROM correspondents WHERE time >= :since ORDER BY time DESC LIMIT :limit"
        return [pair for (pair,) in self._database.rows(sql, since=since, limit=limit)]

    def checkpoints(self, version: str, epoch: int | None) -> Iterator[tuple[Head, dict[str, bytes]]]:
        """The undamaged ones of a version, newest first; of any epoch if None."""
        sql = f"""SELECT id, checksum, epoch, position FROM checkpoints
            WHERE version = :version AND checksum IS NOT NULL ORDER BY {NEWEST_FIRST}"""
        for name, expected, *place in self._database.rows(sql, version=version):
            head = Head(*place)
            if epoch not in (None, head.epoch):
                continue
            try:
                parts = self._parts(name)
            except (StoreUnavailable, TypeError):  # SQLite lets any type stand in a damaged column
                parts = {}
            if checksum(head, parts) == expected:
                yield head, parts
            else:
                log.warning("the checkpoint at lesson %s is damaged; using the lesson log", head.position)

    def _parts(self, name: str) -> dict[str, bytes]:
        sql = "SELECT part, data FROM checkpoint_chunks WHERE checkpoint = :name ORDER BY part, number"
        pieces = defaultdict(list)
        for part, data in self._database.rows(sql, name=name):
            pieces[part].append(data)
        return {part: b"".join(data) for part, data in pieces.items()}


def checksum(head: Head, parts: Mapping[str, bytes]) -> int:
    # The epoch is left out, because a restore renumbers it.
    total = zlib.crc32(repr((head.position, sorted(parts))).encode())
    for part in sorted(parts):
        total = zlib.crc32(parts[part], total)
    return total
