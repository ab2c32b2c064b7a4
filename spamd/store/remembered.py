"""Remembered mail: what was scanned lately, and each user's index to it."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
import numpy.typing as npt
import sqlalchemy as sa

from spamd.likeness.sketch import SKETCH_BYTES
from spamd.mail.excerpt import Excerpt
from spamd.store.backends.database import Database
from spamd.store.log.lessons import chunks
from spamd.store.records import QUARTER, Arrival, Mail, first_id, fold, mail_in, name_damage, time_of
from spamd.store.schema import excerpts, mail, sketches, traffic
from spamd.store.users.people import Erasures, erased_since

Row = tuple[object, ...]

ENTRY = np.dtype([("id", "S32"), ("anchors", "<u4", (SKETCH_BYTES // 4,))])
BLOCK_MESSAGES = 512
BLOCK_SECONDS = 6 * 3600
LOWEST_BAND, HIGHEST_BAND = -20, 30
CROWD = 50  # mail for so many users is indexed once, and not for each
_CROWDS = "\n"  # the owner of that index, which no user's name can be
_EXPIRY_BATCH = 2000
_ROWS_AT_ONCE = 32
_WHOLE = sa.select(*mail.c[Mail._fields], excerpts.c.excerpt).join(excerpts, excerpts.c.id == mail.c.id)
_BLOCKS = sa.select(sketches.c.block, sketches.c.entries)
_HAS_MAIL = sa.select(mail.c.id).where(mail.c.id == sa.bindparam("id"))


class RememberedMail:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._block, self._block_size = "", BLOCK_MESSAGES
        self._extend = database.upsert(
            sketches,
            lambda new: {"entries": sa.cast(sketches.c.entries.op("||")(new.entries), sa.LargeBinary)},
        )
        self._count = database.upsert(traffic, lambda new: {"messages": traffic.c.messages + new.messages})

    def add(self, arrivals: Sequence[Arrival]) -> None:
        """Safe to repeat, as it must be after a commit whose answer was lost."""
        since, write = time_of(min(x.mail.id for x in arrivals)), self._writer(arrivals)
        with self._database.jot() as connection:  # other workers wait from here on
            if (erased := erased_since(connection, since)).times:
                write = self._writer(list(_without(erased, arrivals)))
            write(connection)

    def _writer(self, arrivals: Sequence[Arrival]) -> Callable[[sa.Connection], None]:
        """Does beforehand the work that needs no lock."""
        rows = [(*x, fold(x.subject)) for x, _, _ in arrivals]
        kept, tally = [(x.id, excerpt) for x, excerpt, _ in arrivals], _tally(x.mail for x in arrivals)
        entries = self._entries(arrivals)

        def write(connection: sa.Connection) -> None:
            if not arrivals or connection.scalar(_HAS_MAIL, {"id": arrivals[0].mail.id}):
                return
            _insert(connection, mail, (*Mail._fields, "folded"), rows)
            _insert(connection, excerpts, ("id", "excerpt"), kept)
            if entries:
                connection.execute(self._extend, entries)
            if tally:
                connection.execute(self._count, tally)

        return write

    def _entries(self, arrivals: Sequence[Arrival]) -> list[dict[str, object]]:
        entries = defaultdict(list)
        for message, _, sketch in arrivals:
            if sketch is None:
                continue
            if self._block_size >= BLOCK_MESSAGES or abs(message.time - time_of(self._block)) > BLOCK_SECONDS:
                self._block, self._block_size = message.id, 0
            self._block_size += 1
            users = message.users.split("\n")
            for user in users if len(users) < CROWD else [_CROWDS]:
                entries[user, self._block].append(message.id.encode() + sketch)
        return [
            {"owner": user, "block": block, "entries": b"".join(x)} for (user, block), x in entries.items()
        ]

    def index(self, *users: str) -> npt.NDArray[np.void]:
        """The ENTRY records of the mail of these users."""
        lines = sa.literal("\n") + mail.c.users + sa.literal("\n")
        with self._database.read() as connection:
            own, crowds = _index_of(connection, users), _index_of(connection, [_CROWDS])
            is_theirs = sa.or_(*(lines.contains(f"\n{user}\n", autoescape=True) for user in users))
            theirs = [
                key.encode()
                for chunk in chunks([key.decode() for key in crowds["id"]])
                for key in connection.scalars(sa.select(mail.c.id).where(mail.c.id.in_(chunk), is_theirs))
            ]
        if len(users) == 1 and not theirs:
            return own
        entries = np.concatenate([own, crowds[np.isin(crowds["id"], np.array(theirs, "S32"))]])
        return entries[np.unique(entries["id"], return_index=True)[1]]

    def users(self) -> list[str]:
        """All who have an index of their own. It steps from one to the next, past their blocks."""
        first = sa.select(sa.func.min(sketches.c.owner).label("name"))
        found = first.cte("found", recursive=True)
        following = first.where(sketches.c.owner > found.c.name).scalar_subquery()
        found = found.union_all(sa.select(following).where(found.c.name.is_not(None)))
        return [name for (name,) in self._database.rows(sa.select(found)) if name and name != _CROWDS]

    def has_only_other_domains(self, domain: str) -> bool:
        """Whether mail is remembered, but none for a user in this domain."""
        anyone = sa.select(sketches.c.owner).where(sketches.c.owner != _CROWDS).limit(1)
        with self._database.read() as connection:
            in_domain = connection.scalar(
                anyone.where(sketches.c.owner.endswith(f"@{domain}", autoescape=True))
            )
            return in_domain is None and connection.scalar(anyone) is not None

    def get(self, ids: Sequence[str]) -> dict[str, tuple[Mail, Excerpt]]:
        with self._database.read() as connection:
            rows = [row for x in chunks(ids) for row in connection.execute(_WHOLE.where(mail.c.id.in_(x)))]
        return {row.id: found for row in rows if (found := mail_in(row))}

    def damaged(self) -> list[str]:
        """The ids of the messages, and of the blocks of the index, that every reader skips. It reads all."""
        streamed = {"yield_per": BLOCK_MESSAGES}
        with self._database.read() as connection:
            rows = connection.execute(_WHOLE, execution_options=streamed)
            ids = [row.id for row in rows if not mail_in(row)]
            blocks = connection.execute(_BLOCKS, execution_options=streamed)
            return ids + [row.block for row in blocks if not _is_sound(row)]

    def expire(self, before: float) -> bool:
        """Drops a batch of older mail, so that other writers wait only briefly. True if more is left."""
        edge = first_id(before)
        batch = (
            sa.select(mail.c.id).where(mail.c.id < edge).order_by(mail.c.id).offset(_EXPIRY_BATCH).limit(1)
        )
        with self._database.write() as connection:
            stop = connection.scalar(batch)
            for table in (mail, excerpts):
                connection.execute(table.delete().where(table.c.id < (stop or edge)))
            if stop is None:
                connection.execute(
                    sketches.delete().where(sketches.c.block < first_id(before - BLOCK_SECONDS))
                )
        return stop is not None

    def uncount(self, connection: sa.Connection, messages: Iterable[Mail]) -> None:
        """Takes them out of the traffic figures."""
        for row in _tally(messages):
            connection.execute(self._count, row | {"messages": -cast(int, row["messages"])})
        connection.execute(traffic.delete().where(traffic.c.messages <= 0))

    def drop_after(self, time: float) -> None:
        with self._database.write() as connection:
            for key in (mail.c.id, excerpts.c.id, sketches.c.block):
                connection.execute(key.table.delete().where(key >= first_id(time)))


def _without(erased: Erasures, arrivals: Sequence[Arrival]) -> Iterator[Arrival]:
    for arrival in arrivals:
        message = arrival.mail
        if rest := {x: to for x, to in message.recipients.items() if not erased.cover(x, message.time)}:
            yield arrival._replace(mail=message.to(rest))


def _index_of(connection: sa.Connection, owners: Sequence[str]) -> npt.NDArray[np.void]:
    blocks = connection.execute(_BLOCKS.where(sketches.c.owner.in_(owners)).order_by(sketches.c.block))
    return np.frombuffer(b"".join(x.entries for x in blocks if _is_sound(x)), ENTRY)


def _is_sound(block: Any) -> bool:
    """Whether it holds whole entries, each with an id."""
    entries = block.entries
    is_whole = isinstance(entries, bytes) and len(entries) % ENTRY.itemsize == 0
    if is_whole and not np.frombuffer(entries, ENTRY)["id"].tobytes().translate(None, b"0123456789abcdef"):
        return True
    name_damage(f"the index of remembered mail from {block.block!a}")
    return False


def _insert(
    connection: sa.Connection, table: sa.Table, columns: tuple[str, ...], rows: Sequence[Row]
) -> None:
    """Many rows to a statement: after each, the thread has to win the interpreter back from the mail."""
    opening, row = _insertion(connection.dialect, table, columns)
    for chunk in chunks(rows, _ROWS_AT_ONCE):
        values = tuple(itertools.chain.from_iterable(chunk))
        connection.exec_driver_sql(opening + ", ".join([row] * len(chunk)), values)


@functools.lru_cache(8)
def _insertion(dialect: sa.Dialect, table: sa.Table, columns: tuple[str, ...]) -> tuple[str, str]:
    """Up to VALUES, and one row. Compiling and binding through SQLAlchemy would cost more than the insert."""
    quote, mark = dialect.identifier_preparer.quote, "?" if dialect.paramstyle == "qmark" else "%s"
    names, marks = ", ".join(map(quote, columns)), ", ".join([mark] * len(columns))
    return f"INSERT INTO {quote(table.name)} ({names}) VALUES ", f"({marks})"


def _tally(messages: Iterable[Mail]) -> list[dict[str, object]]:
    counts = Counter(
        (int(x.time // QUARTER), x.label, x.fate, min(max(math.floor(x.score), LOWEST_BAND), HIGHEST_BAND))
        for x in messages
        if x.outcome != "deferred"  # it will come again
    )
    # Sorted, so that two nodes lock these rows in the same order.
    return [
        {"quarter": quarter, "label": label, "fate": fate, "band": band, "messages": n}
        for (quarter, label, fate, band), n in sorted(counts.items())
    ]
