"""A search of remembered mail, as the conditions of a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from spamd.store.records import LAST_TIME, first_id, fold
from spamd.store.schema import mail

Condition = sa.ColumnElement[bool]
Terms = Sequence[Sequence[str]]  # each must be found, in any of its spellings


@dataclass(frozen=True, slots=True)
class Search:
    """Mail that meets every condition given. Text matches in part, and an id or a client as a whole."""

    anywhere: Terms = ()
    sender: Terms = ()
    recipient: Terms = ()
    subject: Terms = ()
    label: str = ""
    since: float | None = None
    until: float | None = None

    def where(self) -> list[Condition]:
        places = (
            (self.anywhere, (_in_subject, _in_sender, _in_recipient, _in_trace)),
            (self.sender, (_in_sender,)),
            (self.recipient, (_in_recipient,)),
            (self.subject, (_in_subject,)),
        )
        texts = [
            sa.or_(*(test(_storable(spelling)) for spelling in term for test in tests))
            for terms, tests in places
            for term in terms
        ]
        others = [
            (self.label, mail.c.label == self.label),
            (self.since is not None, mail.c.id >= _id_at(self.since)),
            (self.until is not None, mail.c.id < _id_at(self.until)),
        ]
        return [condition for is_given, condition in others if is_given] + texts


def _in_subject(text: str) -> Condition:
    return _holds(mail.c.folded, fold(text))


def _in_sender(text: str) -> Condition:
    return _holds(mail.c.sender, text.lower()) | _holds(mail.c.folded_name, fold(text))


def _in_recipient(text: str) -> Condition:
    return _holds(mail.c.users, text.lower()) | _holds(mail.c.sent_to, text.lower())


def _in_trace(text: str) -> Condition:
    """Whole, since a few digits are part of many an id, and 192.0.2.1 is not 192.0.2.10."""
    wholes = [column == fold(text) for column in mail.c["id", "message_id", "client"]]
    return sa.or_(*wholes, *(column.in_([text, text.upper()]) for column in mail.c["queue_id", "queued_as"]))


def _holds(column: sa.Column[Any], text: str) -> Condition:
    # One finished pattern: SQLite would join `contains`' three pieces again for every row.
    pattern = text.replace("/", "//").replace("%", "/%").replace("_", "/_")
    return column.like(f"%{pattern}%", escape="/")


def _storable(text: str) -> str:
    """No database takes a lone surrogate, and PostgreSQL takes no NUL. Neither is ever stored."""
    return text.replace("\0", "\ud800").encode(errors="replace").decode()[:1000]


def _id_at(time: float | None) -> str:
    return first_id(min(time or 0, LAST_TIME))
