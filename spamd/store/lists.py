"""The admin's entries that allow or block a sender."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.log.head import new_stamp
from spamd.store.log.lessons import chunks
from spamd.store.schema import list_entries, list_stamp

SITE = ""  # the scope of an entry for everyone
_STAMP = sa.select(list_stamp.c.stamp)


class Rule(StrEnum):
    ALLOW = "allow"
    ALLOW_UNVERIFIED = "allow-unverified"
    BLOCK = "block"


_RULES = {str(rule): rule for rule in Rule}


class ListEntry(NamedTuple):
    scope: str  # SITE, an @domain or a user
    sender: str  # an address, a domain or a client's network
    rule: Rule
    time: float = 0.0  # when it was added; 0 where that is not kept


class ListTable:
    """A scope has one entry for a sender, so to allow a blocked sender ends the block."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def stamp(self) -> int:
        """Another after each change."""
        return next((int(stamp) for (stamp,) in self._database.rows(_STAMP)), 0)

    def put(self, entries: Sequence[ListEntry]) -> None:
        upsert = self._database.upsert(list_entries, lambda new: {"rule": new.rule, "time": new.time})
        with self._database.write() as connection:
            self._restamp(connection)
            for chunk in chunks(entries):
                connection.execute(upsert, [entry._asdict() for entry in chunk])

    def remove(self, scope: str, senders: Sequence[str], rules: Sequence[Rule]) -> int:
        delete = list_entries.delete().where(list_entries.c.scope == scope, list_entries.c.rule.in_(rules))
        with self._database.write() as connection:
            self._restamp(connection)
            deletes = (delete.where(list_entries.c.sender.in_(chunk)) for chunk in chunks(senders))
            return sum(connection.execute(each).rowcount for each in deletes)

    def erase_scope(self, connection: sa.Connection, scope: str) -> None:
        self._restamp(connection)
        connection.execute(list_entries.delete().where(list_entries.c.scope == scope))

    def find(self, scope: str | None = None, text: str = "", limit: int | None = None) -> list[ListEntry]:
        """The newest first. `text` is part of the sender or of the scope."""
        table = list_entries.c
        query = sa.select(list_entries).order_by(table.time.desc(), table.scope, table.sender).limit(limit)
        if scope is not None:
            query = query.where(table.scope == scope)
        if text:
            query = query.where(
                sa.or_(*(x.contains(text, autoescape=True) for x in table["sender", "scope"]))
            )
        return self._entries(query)

    def naming(self, senders: Sequence[str]) -> list[ListEntry]:
        return self._entries(sa.select(list_entries).where(list_entries.c.sender.in_(senders)))

    def _entries(self, query: sa.Select[Any]) -> list[ListEntry]:
        rows = self._database.rows(query)
        return [
            ListEntry(own, sender, _RULES[rule], time) for own, sender, rule, time in rows if rule in _RULES
        ]

    def _restamp(self, connection: sa.Connection) -> None:
        """Its row also makes writers take turns."""
        upsert = self._database.upsert(list_stamp, lambda new: {"stamp": new.stamp})
        connection.execute(upsert, {"id": 1, "stamp": new_stamp()})
