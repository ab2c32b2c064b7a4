"""The tables, as the latest migration leaves them. Times are seconds since 1970."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def _column(name: str, kind: Any, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=False, autoincrement=False)


# One row. Writers lock it to take positions, so lessons commit in the order of their positions
# and a reader never meets a gap that fills later. `epoch` rises whenever lessons leave or change.
log_head = sa.Table(
    "log_head",
    metadata,
    _column("id", sa.Integer, key=True),
    _column("position", sa.BigInteger),
    _column("epoch", sa.BigInteger),
)

lessons = sa.Table(
    "lessons",
    metadata,
    _column("position", sa.BigInteger, key=True),
    _column("in_force", sa.Boolean),
    sa.Column("replaces", sa.BigInteger),
    _column("time", sa.Double),
    _column("label", sa.Text),
    _column("source", sa.Text),
    _column("teacher", sa.Text),  # empty for the admin
    _column("owner", sa.Text),  # whose mailbox it came from, if that is known and not the teacher's
    _column("identity", sa.Text),
    sa.Column("mail_id", sa.Text),
    sa.Column("verdict", sa.Text),
    _column("copy_key", sa.Text),
    _column("fingerprint", sa.LargeBinary),
    _column("excerpt", sa.LargeBinary),  # late, so that SQLite reads what precedes it quickly
    sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"),  # see head.py
    sa.Column("shared", sa.Text, nullable=False, server_default=""),  # see Lesson
    sa.Index("lessons_by_copy", "copy_key", "label"),
    sa.Index("lessons_by_identity", "identity"),
    sa.Index("lessons_by_mail", "mail_id"),
    sa.Index("lessons_by_source", "source", "time", "in_force", "label", "verdict"),
)

# Remembered mail is two tables, so that a search reads narrow rows. Ids begin with the time.
mail = sa.Table(
    "mail",
    metadata,
    _column("id", sa.Text, key=True),
    _column("sender", sa.Text),
    _column("users", sa.Text),  # one a line
    _column("subject", sa.Text),
    _column("folded", sa.Text),  # the subject, as it is searched
    _column("label", sa.Text),
    _column("score", sa.Double),
    _column("reason", sa.Text),
    _column("outcome", sa.Text),
    sa.Column("trial", sa.Boolean, nullable=False, server_default=sa.false()),
    *(
        sa.Column(name, sa.Text, nullable=False, server_default="")
        for name in ("folded_name", "message_id", "client", "queue_id", "queued_as")
    ),
    sa.Column("clues", sa.LargeBinary),
    sa.Column("sent_to", sa.Text, nullable=False, server_default=""),  # see Mail.recipients
    sqlite_with_rowid=False,
)

excerpts = sa.Table(
    "excerpts", metadata, _column("id", sa.Text, key=True), _column("excerpt", sa.LargeBinary)
)

# Each user's index of remembered mail. A row packs many (id, sketch) entries, because a B-tree
# entry for each anchor would cost more than the scan. `block` is the id that opened the row's batch.
sketches = sa.Table(
    "sketches",
    metadata,
    _column("owner", sa.Text, key=True),
    _column("block", sa.Text, key=True),
    _column("entries", sa.LargeBinary),
)

traffic = sa.Table(
    "traffic",
    metadata,
    _column("quarter", sa.BigInteger, key=True),  # of an hour, since 1970
    _column("label", sa.Text, key=True),
    _column("fate", sa.Text, key=True),  # delivered, refused or trial
    _column("band", sa.Integer, key=True),  # the score, rounded down
    _column("messages", sa.BigInteger),
    sqlite_with_rowid=False,
)

users = sa.Table(
    "users",
    metadata,
    _column("name", sa.Text, key=True),
    _column("allowance", sa.Double),  # reports left, as of `allowance_at`
    _column("allowance_at", sa.Double),
    _column("settled_until", sa.Double),  # silence about earlier mail has been weighed
)

activity = sa.Table(
    "activity",
    metadata,
    _column("name", sa.Text, key=True),
    _column("hour", sa.BigInteger, key=True),
    _column("time", sa.Double),
)

correspondents = sa.Table(
    "correspondents",
    metadata,
    _column("name", sa.Text, key=True),
    _column("pair", sa.BigInteger, key=True),  # a hash of the user and the address written to
    _column("time", sa.Double),
    sa.Index("correspondents_by_time", "time"),
)

# Each row is a Contact.
contacts = sa.Table(
    "contacts",
    metadata,
    _column("name", sa.Text, key=True),
    _column("tie", sa.Text, key=True),
    _column("subject", sa.Text, key=True),
    _column("display_name", sa.Text),
    _column("first", sa.Double),
    _column("time", sa.Double),
    _column("days", sa.Integer),
    sa.Index("contacts_by_time", "tie", "time"),
)

# Who was forgotten when, so that what a daemon has yet to write of them is dropped.
erasures = sa.Table("erasures", metadata, _column("digest", sa.Text, key=True), _column("time", sa.Double))

# One row: a ClockRecord.
timeline = sa.Table(
    "timeline",
    metadata,
    _column("id", sa.Integer, key=True),
    _column("believed", sa.Double),
    _column("seen", sa.Double),
    _column("steady_since", sa.Double),
)

secret_keys = sa.Table(
    "secret_keys",
    metadata,
    _column("digest", sa.Text, key=True),
    _column("name", sa.Text),
    _column("time", sa.Double),
    _column("revoked", sa.Boolean),
)

list_entries = sa.Table(
    "list_entries",
    metadata,
    _column("scope", sa.Text, key=True),
    _column("sender", sa.Text, key=True),
    _column("rule", sa.Text),
    _column("time", sa.Double),
    sqlite_with_rowid=False,
)

# One row, or none before the first entry. Workers read the entries again when it changes.
list_stamp = sa.Table(
    "list_stamp", metadata, _column("id", sa.Integer, key=True), _column("stamp", sa.BigInteger)
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    _column("id", sa.Text, key=True),
    _column("time", sa.Double),
    _column("epoch", sa.BigInteger),
    _column("position", sa.BigInteger),
    _column("version", sa.Text),
    _column("is_whole", sa.Boolean),  # false until every part is there
)

checkpoint_parts = sa.Table(
    "checkpoint_parts",
    metadata,
    _column("checkpoint", sa.Text, key=True),
    _column("name", sa.Text, key=True),
    _column("checksum", sa.BigInteger),
    _column("data", sa.LargeBinary),
)

leases = sa.Table(
    "leases",
    metadata,
    _column("duty", sa.Text, key=True),
    _column("holder", sa.Text),
    _column("until", sa.Double),
)

# The workers that may hold unwritten mail, with the last call to write it and the last that each answered.
roll = sa.Table(
    "roll",
    metadata,
    _column("name", sa.Text, key=True),
    _column("until", sa.Double),
    _column("called", sa.BigInteger),
    _column("answered", sa.BigInteger),
)

# The dashboard's one-time links and its sessions, by the digest of their secret.
logins = sa.Table(
    "logins",
    metadata,
    _column("digest", sa.Text, key=True),
    _column("is_link", sa.Boolean),
    _column("until", sa.Double),
)

drifts = sa.Table("drifts", metadata, _column("time", sa.Double, key=True), _column("error_rate", sa.Double))
