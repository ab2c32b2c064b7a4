"""Erases what is kept of one user's mail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from spamd.store import schema
from spamd.store.log.checkpoints import drop_outdated
from spamd.store.log.lessons import BATCH, chunks, remove
from spamd.store.records import ADMIN, Lesson, Mail
from spamd.store.store import Store
from spamd.store.users.people import note_erasure


@dataclass(frozen=True, slots=True)
class Erased:
    messages: int
    lessons: int


def erase_user(
    store: Store, user: str, is_theirs: Callable[[Lesson], bool], now: float, *, uncount: bool = False
) -> Erased:
    """A message with other recipients stays theirs. `is_theirs` picks among what the admin taught.

    Each other write either ends before this one, and is erased, or begins after it, and finds the note
    of the erasure. The checkpoints that knew the lessons go in the same transaction. The traffic
    figures name nobody, and change only with `uncount`.
    """
    mail, lessons = schema.mail, schema.lessons
    positions = [*_admin_lessons(store, is_theirs), *store.lessons.damaged()]  # those could be anyone's
    with store.database.exclusive() as connection:
        note_erasure(connection, user, now)
        query = sa.select(*mail.c[Mail._fields]).where(mail.c.users.contains(user, autoescape=True))
        theirs = [x for row in connection.execute(query) if user in (x := Mail(*row)).recipients]
        if uncount:
            store.mail.uncount(connection, theirs)
        others = {x.id: x.to({name: to for name, to in x.recipients.items() if name != user}) for x in theirs}
        removed = remove(connection, (lessons.c.teacher == user) | (lessons.c.owner == user))
        removed += sum(remove(connection, lessons.c.position.in_(chunk)) for chunk in chunks(positions))
        for chunk in chunks([key for key, rest in others.items() if not rest.users]):
            removed += remove(connection, lessons.c.mail_id.in_(chunk))
            for table in (mail, schema.excerpts):
                connection.execute(table.delete().where(table.c.id.in_(chunk)))
        for key, rest in others.items():
            if rest.users:
                change = mail.update().where(mail.c.id == key)
                connection.execute(change.values(users=rest.users, sent_to=rest.sent_to))
        store.lists.erase_scope(connection, user)
        connection.execute(schema.sketches.delete().where(schema.sketches.c.owner == user))
        for table in (
            schema.users,
            schema.activity,
            schema.correspondents,
            schema.contacts,
            schema.secret_keys,
        ):
            connection.execute(table.delete().where(table.c.name == user))
        drop_outdated(connection)
    return Erased(len(others), removed)


def _admin_lessons(store: Store, is_theirs: Callable[[Lesson], bool]) -> Iterator[int]:
    position = 0
    while batch := store.feed.after(position, BATCH)[1]:
        position = batch[-1].position
        yield from (x.position for x in batch if x.teacher == ADMIN and is_theirs(x))
