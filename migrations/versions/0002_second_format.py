"""The second format: stamps on lessons, forgotten users, the timeline, trial mail, the roll and the lists."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

from spamd.likeness.copy_key import copy_key
from spamd.likeness.fingerprint import fingerprint
from spamd.mail.excerpt import Excerpt
from spamd.service.scan.trace import read_trace
from spamd.store.records import fold, time_of

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("lessons", sa.Column("stamp", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table(
        "erasures",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "timeline",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("believed", sa.Double(), nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
        sa.Column("steady_since", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.add_column("mail", sa.Column("trial", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "roll",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("called", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("answered", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    _make_mail_traceable()
    _add_shared_addresses_and_lists()
    _add_contacts()
    _take_fingerprints()
    _settle_silence()


def _settle_silence() -> None:
    """Earlier mail does not say whether it was scanned in a trial, so silence about it teaches nothing."""
    users = sa.table("users", *map(sa.column, ("name", "allowance", "allowance_at", "settled_until")))
    sketches = sa.table("sketches", sa.column("owner"))
    new = sa.select(sketches.c.owner, *(sa.literal(0).label(x.name) for x in list(users.c)[1:])).distinct()
    op.execute(
        users.insert().from_select(users.c, new.where(sketches.c.owner.not_in(sa.select(users.c.name))))
    )
    op.execute(users.update().values(settled_until=time.time()))


def _add_contacts() -> None:
    op.create_table(
        "contacts",
        *(sa.Column(x, sa.Text(), nullable=False) for x in ("name", "tie", "subject", "display_name")),
        *(sa.Column(x, sa.Double(), nullable=False) for x in ("first", "time")),
        sa.Column("days", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("name", "tie", "subject"),
    )
    op.create_index("contacts_by_time", "contacts", ["tie", "time"])


def _take_fingerprints() -> None:
    """A lesson that overrides gets a fingerprint in the place of its signature, and today's copy key."""
    op.alter_column("lessons", "signature", new_column_name="fingerprint")
    connection, last = op.get_bind(), 0
    lessons = sa.table("lessons", *map(sa.column, ("position", "copy_key", "fingerprint", "excerpt")))
    query = sa.select(*lessons.c["position", "excerpt"]).where(lessons.c.copy_key != "")
    query = query.order_by(lessons.c.position).limit(1000)
    while rows := connection.execute(query.where(lessons.c.position > last)).all():
        last, changes = rows[-1].position, []
        for row in rows:
            with contextlib.suppress(msgspec.DecodeError, TypeError, ValueError):
                excerpt = Excerpt.decode(row.excerpt)
                own = fingerprint(excerpt, unopened=True).encode()
                changes.append({"key": row.position, "copy_key": copy_key(excerpt), "fingerprint": own})
        if changes:
            connection.execute(lessons.update().where(lessons.c.position == sa.bindparam("key")), changes)


def _add_shared_addresses_and_lists() -> None:
    op.add_column("mail", sa.Column("sent_to", sa.Text(), nullable=False, server_default=""))
    op.add_column("lessons", sa.Column("shared", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "list_entries",
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("scope", "sender"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "list_stamp",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("stamp", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )


def _make_mail_traceable() -> None:
    """Fills the new columns of remembered mail from its excerpts, and counts it by the quarter hour."""
    for name in ("folded_name", "message_id", "client", "queue_id", "queued_as"):
        op.add_column("mail", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column("mail", sa.Column("clues", sa.LargeBinary()))
    connection = op.get_bind()
    mail, traffic = (sa.Table(x, sa.MetaData(), autoload_with=connection) for x in ("mail", "traffic"))
    counts = Counter(
        {(4 * x.hour, x.label, "delivered", x.band): x.messages for x in connection.execute(traffic.select())}
    )
    for batch in _remembered(connection, mail):
        if batch:
            change = mail.update().where(mail.c.id == sa.bindparam("key"))
            connection.execute(change, [_searchable(*found) for found in batch])
        for x, _ in batch:
            band = min(max(math.floor(x.score), -20), 30)
            if counts[hourly := (4 * int(time_of(x.id) // 3600), x.label, "delivered", band)]:
                counts[hourly] -= 1
                counts[int(time_of(x.id) // 900), x.label, x.outcome, band] += 1
    op.drop_table("traffic")
    traffic = op.create_table(
        "traffic",
        sa.Column("quarter", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("fate", sa.Text(), nullable=False),
        sa.Column("band", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("messages", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("quarter", "label", "fate", "band"),
        sqlite_with_rowid=False,
    )
    rows = [dict(zip(traffic.c.keys(), (*key, count), strict=True)) for key, count in counts.items() if count]
    op.bulk_insert(traffic, rows)


def _remembered(connection: sa.Connection, mail: sa.Table) -> Iterator[list[tuple[Any, Excerpt]]]:
    """In batches, without what is damaged."""
    excerpts = sa.table("excerpts", sa.column("id"), sa.column("excerpt"))
    query = sa.select(*mail.c["id", "label", "score", "outcome"], excerpts.c.excerpt)
    query = query.join(excerpts, excerpts.c.id == mail.c.id).order_by(mail.c.id).limit(1000)
    last = ""
    while rows := connection.execute(query.where(mail.c.id > last)).all():
        last, batch = rows[-1].id, []
        for row in rows:
            with contextlib.suppress(msgspec.DecodeError, TypeError, ValueError):
                if math.isfinite(row.score + time_of(row.id)):
                    batch.append((row, Excerpt.decode(row.excerpt)))
        yield batch


def _searchable(mail: Any, excerpt: Excerpt) -> dict[str, str]:
    return {
        "key": mail.id,
        "folded": fold(excerpt.subject),
        "folded_name": fold(excerpt.sender_name),
        "message_id": fold(excerpt.message_id),
        **read_trace(excerpt.headers)._asdict(),
    }
