"""All that scoring reads: lessons, checkpoints and correspondents. Plain SQL that both databases run."""

from typing import Any

from spamd.lesson import Source
from spamd.store.database import Database
from spamd.store.records import Head, Lesson, lessons_in
from spamd.store.saved_model import SavedModel

NEWEST_FIRST = "epoch DESC, position DESC, time DESC"  # of checkpoints
_HEAD = "SELECT epoch, position FROM log_head"
_WHOLE = f"SELECT {', '.join(Lesson._fields)} FROM lessons"
_BRIEF = _WHOLE.replace("excerpt", "substr(signature, 1, 0)")  # empty bytes
_NEWEST = "ORDER BY position DESC LIMIT :limit"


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
            AND in_force AND time >= :since {_NEWEST}"""
        span = {"after": after, "until": until, "since": since, "limit": limit}
        with self._database.snapshot() as query:
            rows = [row for x in Source if x.overrides for row in query(sql, span | {"source": x.value})]
        return sorted(lessons_in(rows), key=lambda lesson: lesson.position)

    def last_left_out(self, source: Source, limit: int) -> int:
        """The position of the newest lesson that this limit keeps out of `stated`; 0 if there is none."""
        sql = "SELECT position FROM lessons WHERE source = :source AND in_force ORDER BY position DESC"
        rows = self._database.rows(f"{sql} LIMIT 1 OFFSET :limit", source=source.value, limit=limit)
        return int(rows[0][0]) if rows else 0

    def akin(self, identity: str, copy_key: str, limit: int) -> list[Lesson]:
        """Lessons in force about this message or possibly a near copy; newest first, without excerpts."""
        rows: list[Any] = []
        with self._database.snapshot() as query:
            for column, key in (("identity", identity), ("copy_key", copy_key)):
                sql = f"{_BRIEF} WHERE {column} = :key AND in_force {_NEWEST}"
                rows += query(sql, {"key": key, "limit": limit})
        return sorted(set(lessons_in(rows)), key=lambda lesson: -lesson.position)

    def copy_labels(self) -> set[tuple[str, str]]:
        """Each copy key with each label that it was ever given. It reads only an index."""
        sql = "SELECT DISTINCT copy_key, label FROM lessons WHERE copy_key > ''"
        return set(map(tuple, self._database.rows(sql)))

    def copies(self, copy_key: str, since: float, limit: int) -> list[Lesson]:
        """The newest lessons in force with a copy key, in order and without excerpts."""
        sql = f"{_BRIEF} WHERE copy_key = :key AND in_force AND time >= :since {_NEWEST}"
        return lessons_in(reversed(self._database.rows(sql, key=copy_key, since=since, limit=limit)))

    def correspondents(self, since: float, limit: int) -> list[int]:
        sql = "SELECT pair FROM correspondents WHERE time >= :since ORDER BY time DESC LIMIT :limit"
        return [pair for (pair,) in self._database.rows(sql, since=since, limit=limit)]

    def checkpoints(self, version: str) -> list[SavedModel]:
        """Those of a version that were saved whole, newest first."""
        sql = "SELECT id, epoch, position FROM checkpoints WHERE version = :version AND is_whole"
        rows = self._database.rows(f"{sql} ORDER BY {NEWEST_FIRST}", version=version)
        return [SavedModel(self._database, key, Head(epoch, position)) for key, epoch, position in rows]
