"""What scoring and training read: the log's head, lessons, correspondents and checkpoints."""

from typing import Any

import sqlalchemy as sa

from spamd.lesson import Source
from spamd.likeness.fingerprint import marks
from spamd.mail.excerpt import Excerpt
from spamd.store.backends.database import Database
from spamd.store.log.checkpoints import NEWEST_FIRST, SavedModel
from spamd.store.log.head import holds, read_head, stamp_at
from spamd.store.records import Concern, Head, Lesson, lessons_in
from spamd.store.schema import checkpoints, correspondents, lessons

_WHOLE = sa.select(*lessons.c[Lesson._fields])
# SQLite would reach the stamp only through the excerpt.
_LEFT_OUT: dict[str, sa.ColumnElement[Any]] = {
    "excerpt": sa.literal(Excerpt().encode()),
    "stamp": sa.literal(0),
}
_BRIEF = sa.select(*(_LEFT_OUT.get(name, lessons.c[name]) for name in Lesson._fields))
_NEWEST = _BRIEF.where(lessons.c.in_force).order_by(lessons.c.position.desc())
_AT = _WHOLE.where(lessons.c.position == sa.bindparam("position"))


def narrowed(newest: sa.Select[Any], time: sa.Column[Any], where: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Those of the `newest` rows that meet a condition, in one pass over the table and one over an index."""
    oldest = sa.select(sa.func.min(newest.with_only_columns(time).subquery().c[0])).scalar_subquery()
    return sa.select(*newest.selected_columns).where(where, time + 0 >= oldest).order_by((time + 0).desc())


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
        """The head of the log, and its next sound lessons in order: none only if it has no more."""
        with self._database.read() as connection:
            head = read_head(connection)
            while position < head.position:
                query = _WHOLE.where(lessons.c.position > position).order_by(lessons.c.position)
                rows = connection.execute(query.limit(limit)).all()
                if (sound := lessons_in(rows)) or not rows:
                    return head, sound
                position = rows[-1].position
        return head, []

    def at(self, position: int) -> Lesson | None:
        return next(iter(lessons_in(self._database.rows(_AT, position=position))), None)

    def stated(
        self, after: int, until: int, since: float, limit: int, about: Excerpt | None = None
    ) -> list[Lesson]:
        """The newest reports and admin's lessons in force, up to `limit` of each, without excerpts.

        With `about`, only those of them that could bear on that message.
        """
        query = _NEWEST.where(lessons.c.position.between(after + 1, until), lessons.c.time >= since)
        # Concatenating keeps SQLite off the index by source, which it would read whole on every poll.
        queries = [query.where(lessons.c.source + "" == x.value).limit(limit) for x in Source if x.overrides]
        if about is not None:
            queries = [self._bearing_on(about, query) for query in queries]
        with self._database.read() as connection:
            found = [lesson for query in queries for lesson in lessons_in(connection.execute(query))]
        return sorted(found, key=lambda lesson: lesson.position)

    def _bearing_on(self, excerpt: Excerpt, newest: sa.Select[Any]) -> sa.Select[Any]:
        among = newest.with_only_columns(*lessons.c["position", "fingerprint"]).subquery()
        find = sa.func.instr if self._database.is_sqlite else sa.func.pg_catalog.position
        bears = sa.or_(*(find(among.c.fingerprint, mark) > 0 for mark in marks(excerpt)))
        return _BRIEF.where(lessons.c.position.in_(sa.select(among.c.position).where(bears)))

    def akin(self, identity: str, copy_key: str, limit: int) -> list[Lesson]:
        """Lessons in force about this message or possibly a near copy; newest first, without excerpts."""
        rows: list[Any] = []
        with self._database.read() as connection:
            for is_akin in (lessons.c.identity == identity, lessons.c.copy_key == copy_key):
                rows += connection.execute(_NEWEST.where(is_akin).limit(limit))
        return sorted(set(lessons_in(rows)), key=lambda lesson: -lesson.position)

    def correspondents(self, since: float, limit: int, about: Concern | None = None) -> list[int]:
        """With `about`, only those of them that could bear on that message."""
        name, pair, time = correspondents.c["name", "pair", "time"]
        query = sa.select(pair).where(time >= since).order_by(time.desc()).limit(limit)
        if about is not None:
            query = narrowed(query, time, name.in_(about.names) | pair.in_(about.pairs))
        return [found for (found,) in self._database.rows(query)]

    def checkpoints(self, version: str) -> list[SavedModel]:
        """Those of a version that were saved whole, newest first."""
        query = sa.select(*checkpoints.c["id", "epoch", "position"], stamp_at(checkpoints.c.position))
        query = query.order_by(*NEWEST_FIRST)
        rows = self._database.rows(query.where(checkpoints.c.version == version, checkpoints.c.is_whole))
        return [SavedModel(self._database, key, Head(*head)) for key, *head in rows]
