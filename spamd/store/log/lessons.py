"""The lesson log. It is the truth: every model is a function of the rows that it holds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from spamd.lesson import Source
from spamd.store.backends.database import Database
from spamd.store.log.head import lock_head, new_stamp, raise_epoch
from spamd.store.records import Lesson, lesson_in, lessons_in
from spamd.store.schema import lessons, log_head
from spamd.store.users.people import erased_since

BATCH = 500
_RANK = {Source.SILENCE: 0, Source.REPLY: 1, Source.IMPORT: 2, Source.REPORT: 3, Source.ADMIN: 3}
_STATED = 3


@dataclass(frozen=True, slots=True)
class Selection:
    """Lessons that meet every condition given."""

    positions: Sequence[int] | None = None
    teacher: str | None = None
    source: Source | None = None
    since: float | None = None
    until: float | None = None
    last: int | None = None  # the highest position

    def where(self) -> sa.ColumnElement[bool]:
        # Numbers written into the statement are free of the limit on parameters.
        positions = sa.bindparam(
            "positions", self.positions, sa.BigInteger, expanding=True, literal_execute=True
        )
        return sa.and_(
            sa.true() if self.positions is None else lessons.c.position.in_(positions),
            sa.true() if self.teacher is None else lessons.c.teacher == self.teacher,
            sa.true() if self.source is None else lessons.c.source == self.source,
            sa.true() if self.since is None else lessons.c.time >= self.since,
            sa.true() if self.until is None else lessons.c.time < self.until,
            sa.true() if self.last is None else lessons.c.position <= self.last,
        )


_WHOLE = sa.select(*(lessons.c[name] for name in Lesson._fields))


class LessonLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, offered: Sequence[Lesson]) -> int:
        """Commits those that say something new, and returns how many did."""
        with self._database.write() as connection:
            start = position = lock_head(connection).position
            stamp, erased = new_stamp(), erased_since(connection, 0)
            offered = [x for x in offered if not erased.cover(x.teacher or x.owner, x.time)]
            standing = _standing(connection, [lesson.identity for lesson in offered])
            rows: dict[int, dict[str, Any]] = {}
            for lesson in offered:
                is_new, rival = _contest(
                    lesson.label, lesson.source, lesson.teacher, standing[lesson.identity]
                )
                if not is_new:
                    continue
                position += 1
                rows[position] = lesson._asdict() | {
                    "position": position,
                    "stamp": stamp,
                    "replaces": rival and rival["position"],
                }
                standing[lesson.identity] = [x for x in standing[lesson.identity] if x is not rival]
                standing[lesson.identity].append(rows[position])
            if rows:
                connection.execute(lessons.insert(), list(rows.values()))
                connection.execute(log_head.update().values(position=position))
            for replaced in chunks([row["replaces"] for row in rows.values() if row["replaces"]]):
                connection.execute(
                    lessons.update().where(lessons.c.position.in_(replaced)).values(in_force=False)
                )
        return position - start

    def newest(self, selection: Selection, limit: int | None = None, skip: int = 0) -> list[Lesson]:
        query = _WHOLE.where(selection.where()).order_by(lessons.c.position.desc()).limit(limit).offset(skip)
        with self._database.read() as connection:
            return lessons_in(connection.execute(query))

    def about(self, identities: Sequence[str], mail_ids: Sequence[str] = ()) -> list[int]:
        """The positions of the lessons about these messages."""
        keys = [lessons.c.identity.in_(x) for x in chunks(identities)]
        keys += [lessons.c.mail_id.in_(x) for x in chunks(mail_ids)]
        with self._database.read() as connection:
            return [x for key in keys for x in connection.scalars(sa.select(lessons.c.position).where(key))]

    def count(self, selection: Selection | None = None) -> int:
        query = sa.select(sa.func.count()).select_from(lessons).where((selection or Selection()).where())
        with self._database.read() as connection:
            return connection.execute(query).scalar_one()

    def in_force(self) -> dict[tuple[str, Source], int]:
        """How many there are of each label and source."""
        group = (lessons.c.label, lessons.c.source)
        query = sa.select(*group, sa.func.count()).where(lessons.c.in_force).group_by(*group)
        with self._database.read() as connection:
            return {
                (label, Source(source)): count
                for label, source, count in connection.execute(query)
                if source in _RANK
            }

    def damaged(self) -> list[int]:
        """The positions of those that every reader skips. It reads the whole log."""
        query = _WHOLE.order_by(lessons.c.position).execution_options(yield_per=BATCH)
        with self._database.read() as connection:
            return [row.position for row in connection.execute(query) if not lesson_in(row)]

    def take_back(self, selection: Selection) -> int:
        """Leaves the log as if these had never been given: what they replaced is in force again."""
        with self._database.write() as connection:
            return remove(connection, selection.where())

    def start_epoch(self) -> None:
        """Makes every node rebuild its model."""
        with self._database.write() as connection:
            raise_epoch(connection)

    def trim(self, keep: int) -> int:
        """Drops the filter's own guesses first, then replies, then imports, and of each the oldest.

        Stated lessons are mostly the filter's mistakes, so the others may keep half the log.
        """
        rows = self._database.rows(sa.select(lessons.c.source, lessons.c.position))
        ranked = sorted(((_RANK.get(source, 0), position) for source, position in rows), reverse=True)
        stated = [position for rank, position in ranked if rank == _STATED]
        weak = [position for rank, position in ranked if rank < _STATED]
        keep_weak = min(len(weak), max(keep // 2, keep - len(stated)))
        doomed = weak[keep_weak:] + stated[keep - keep_weak :]
        with self._database.write() as connection:
            lock_head(connection)
            for chunk in chunks(doomed):
                identities = _delete(connection, lessons.c.position.in_(chunk))
                corrected = lessons.c.identity.in_(identities) & ~lessons.c.in_force
                connection.execute(lessons.delete().where(corrected))  # a mistake goes with its correction
            if doomed:
                raise_epoch(connection)
        return len(doomed)


def chunks(values: Sequence[Any], size: int = BATCH) -> list[Sequence[Any]]:
    """Short enough for an IN clause."""
    return [values[start : start + size] for start in range(0, len(values), size)]


def _contest(
    label: str, source: Source, teacher: str, standing: list[dict[str, Any]]
) -> tuple[bool, dict[str, Any] | None]:
    """Whether a lesson is news, given those in force about its message, and which one it replaces.

    A message has one weak lesson, or one stated lesson from each teacher who spoke.
    """
    rank = _RANK[source]
    for other in standing:
        other_rank = _RANK[other["source"]]
        if rank == other_rank == _STATED and other["teacher"] != teacher:
            continue
        changes_mind = rank == other_rank and other["label"] != label and not source.is_inferred
        return (True, other) if rank > other_rank or changes_mind else (False, None)
    return True, None


def _delete(connection: sa.Connection, where: sa.ColumnElement[bool]) -> Sequence[str]:
    """Returns the lessons' identities. Lock the head first."""
    identities: Sequence[str] = connection.scalars(sa.select(lessons.c.identity).where(where)).all()
    connection.execute(lessons.delete().where(where))
    return identities


def remove(connection: sa.Connection, where: sa.ColumnElement[bool]) -> int:
    """Deletes lessons, and settles anew which of the others about the same messages are in force."""
    lock_head(connection)
    identities = _delete(connection, where)
    for chunk in chunks(sorted(set(identities))):
        query = _WHOLE.where(lessons.c.identity.in_(chunk)).order_by(lessons.c.position)
        standing: dict[str, list[dict[str, Any]]] = defaultdict(list)
        rows = []
        for lesson in lessons_in(connection.execute(query)):
            is_new, rival = _contest(lesson.label, lesson.source, lesson.teacher, standing[lesson.identity])
            if not is_new:  # it only restored what a removed lesson had changed
                connection.execute(lessons.delete().where(lessons.c.position == lesson.position))
                continue
            if rival:
                rival["in_force"] = False
                standing[lesson.identity].remove(rival)
            rows.append(lesson._asdict() | {"in_force": True, "replaces": rival and rival["position"]})
            standing[lesson.identity].append(rows[-1])
        for row in rows:
            change = lessons.update().where(lessons.c.position == row["position"])
            connection.execute(change.values(in_force=row["in_force"], replaces=row["replaces"]))
    if identities:
        raise_epoch(connection)
    return len(identities)


def _standing(connection: sa.Connection, identities: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    standing = defaultdict(list)
    for chunk in chunks(identities):
        query = _WHOLE.where(lessons.c.identity.in_(chunk), lessons.c.in_force)
        for lesson in lessons_in(connection.execute(query)):
            standing[lesson.identity].append(lesson._asdict())
    return standing
