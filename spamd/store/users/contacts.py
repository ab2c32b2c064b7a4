"""Each user's contacts: what they sent, to which domains and names, and who wrote to them with proof."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import sqlalchemy as sa

from spamd.lesson import DAY
from spamd.store.backends.database import Database
from spamd.store.log.feed import narrowed
from spamd.store.records import Concern, Contact, Tie, name_damage
from spamd.store.schema import contacts
from spamd.store.users.people import erased_since

_NEWEST = (
    sa.select(*contacts.c[Contact._fields])
    .where(contacts.c.tie == sa.bindparam("tie"), contacts.c.time >= sa.bindparam("since"))
    .order_by(contacts.c.time.desc())
    .limit(sa.bindparam("most"))
)


class ContactTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._upsert = database.upsert(contacts, _renewed)

    def add(self, offered: Iterable[Contact]) -> None:
        """Safe to repeat. The rows are sorted, so that two nodes lock them in the same order."""
        latest = {x[:3]: x for x in offered}
        with self._database.jot() as connection:
            erased = erased_since(connection, 0)
            if rows := [x._asdict() for x in sorted(latest.values()) if not erased.cover(x.name, x.time)]:
                connection.execute(self._upsert, rows)

    def newest(self, tie: Tie, since: float, limit: int, about: Concern | None = None) -> list[Contact]:
        """With `about`, only those of them that could bear on that message."""
        query, found = _NEWEST, []
        if about is not None and tie is not Tie.IS:  # any colleague's name can be borrowed
            bears = contacts.c.name.in_(about.names) | contacts.c.subject.in_(about.subjects)
            if tie is Tie.HEARD:  # and any service's
                bears |= contacts.c.subject.startswith("@")
            # Concatenating keeps SQLite off the index by time, from which it would seek every row.
            query = narrowed(_NEWEST, contacts.c.time, bears & (contacts.c.tie + "" == tie.value))
        for row in self._database.rows(query, tie=tie.value, since=since, most=limit):
            with contextlib.suppress(msgspec.DecodeError, UnicodeError):
                found.append(msgspec.convert(tuple(row), Contact))
                continue
            name_damage("a contact")
        return found

    def expire(self, before: Mapping[Tie, float]) -> None:
        with self._database.write() as connection:
            for tie, time in before.items():
                connection.execute(
                    contacts.delete().where(contacts.c.tie == tie.value, contacts.c.time < time)
                )


def _renewed(new: Any) -> dict[str, Any]:
    is_another_day = new.time - contacts.c.time >= DAY / 4  # a sender is noted once a day by each worker
    return {
        "display_name": sa.case((new.display_name == "", contacts.c.display_name), else_=new.display_name),
        "time": new.time,
        "days": contacts.c.days + sa.case((is_another_day, 1), else_=0),
    }
