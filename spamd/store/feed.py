"""What scoring and training read: the log's head, lessons, correspondents and checkpoints."""

from typing import Any

import sqlalchemy as sa

from spamd.lesson import Source
from spamd.store.backends.database import Database
from spamd.store.checkpoints import NEWEST_FIRST, SavedModel
from spamd.store.head import holds, read_head, stamp_at
from spamd.store.records import Head, Lesson, lessons_in
from spamd.store.schema import checkpoints, correspondents, lessons

_WHOLE = sa.select(*lessons.c[Lesson._fields])
# SQLite would reach the stamp only through the excerpt.
_LEFT_OUT: dict[str, sa.ColumnElement[Any]] = {
    "excerpt": sa.literal(b""),
    "stamp": sa.literal(0),
}
_BRIEF = sa.select(*(_LEFT_OUT.get(name, lessons.c[name]) for name in Lesson._fields))
_NEWEST = _BRIEF.where(lessons.c.in_force).order_by(lessons.c.position.desc())
_AT = _WHOLE.where(lessons.c.position == sa.bindparam("position"))


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def head(self) -> Head:
        with self._database.read() as connection:
            return read_head(connection)

    def holds(self, earlier: Head) -> bool:
        """Whether the log has only grown since then. If not, what was built from it must be built again."""
        with self._database.read() as connection:
            return holds(connection, earlier)

    def after(self, position: int, limit: int) -> tuple[Head, list[Lesson]]:
        """The next lessons in order, with the head of the log that they were read from."""
        with self._database.read() as connection:
            head = read_head(connection)
            if head.position <= position:
                return head, []
            query = _WHOLE.where(lessons.c.position > position).order_by(lessons.c.position).limit(limit)
            return head, lessons_in(connection.execute(query))

    def at(self, position: int) -> Lesson | None:
        return next(iter(lessons_in(self._database.rows(_AT, position=position))), None)

    def stated(self, after: int, until: int, since: float, limit: int) -> list[Lesson]:
        """The newest reports and admin's lessons in force, up to `limit` of each, without excerpts."""
        query = _NEWEST.where(lessons.c.position.between(after + 1, until), lessons.c.time >= since)
        # Concatenating keeps SQLite off the index by source, which it would read whole on every poll.
        queries = [query.where(lessons.c.source + "" == x.value).limit(limit) for x in Source if x.overrides]
        with self._database.read() as connection:
            found = [lesson for query in queries for lesson in lessons_in(connection.execute(query))]
        return sorted(found, key=lambda lesson: lesson.position)

    def last_left_out(self, source: Source, limit: int) -> int:
        """The position of the newest lesson that this limit keeps out of `stated`; 0 if there is none."""
        query = _NEWEST.with_only_columns(lessons.c.position).where(lessons.c.source == source)
        rows = self._database.rows(query.limit(1).offset(limit))
        return int(rows[0][0]) if rows else 0

    def akin(self, identity: str, copy_key: str, limit: int) -> list[Lesson]:
        """Lessons in force about this message or possibly a near copy; newest first, without excerpts."""
        rows: list[Any] = []
        with self._database.read() as connection:
            for is_akin in (lessons.c.identity == identity, lessons.c.copy_key == copy_key):
                rows += connection.execute(_NEWEST.where(is_akin).limit(limit))
        return sorted(set(lessons_in(rows)), key=lambda lesson: -lesson.position)

    def copy_labels(self) -> set[tuple[str, str]]:
        """Each copy key with each label that it was ever given. It reads only an index."""
        query = sa.select(lessons.c.copy_key, lessons.c.label).where(lessons.c.copy_key > "").distinct()
        return set(map(tuple, self._database.rows(query)))

    def copies(self, copy_key: str, since: float, limit: int) -> list[Lesson]:
        """The newest lessons in force with a copy key, in order and without excerpts."""
        query = _NEWEST.where(lessons.c.copy_key == copy_key, lessons.c.time >= since).limit(limit)
        return lessons_in(reversed(self._database.rows(query)))

    def correspondents(self, since: float, limit: int) -> list[int]:
        query = sa.select(correspondents.c.pair).where(correspondents.c.time >= since)
        return [
            pair for (pair,) in self._database.rows(query.order_by(correspondents.c.time.desc()).limit(limit))
        ]

    def checkpoints(self, version: str) -> list[SavedModel]:
        """Those of a version that were saved whole, newest first."""
        query = sa.select(*checkpoints.c["id", "epoch", "position"], stamp_at(checkpoints.c.position))
        query = query.order_by(*NEWEST_FIRST)
        rows = self._database.rows(query.where(checkpoints.c.version == version, checkpoints.c.is_whole))
        return [SavedModel(self._database, key, Head(*head)) for key, *head in rows]
