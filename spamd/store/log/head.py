"""The head of the lesson log: where the log ends, and which history it is the end of.

A failover can lose the last transactions, and others then take their positions. So each append gives its
lessons a random stamp, and the epoch rises by a random step: two histories share neither.
"""

import secrets

import sqlalchemy as sa

from spamd.store.records import Head
from spamd.store.schema import lessons, log_head


def stamp_at(position: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """That of the last lesson up to a position, or 0. It stays the same for a whole epoch."""
    last = (
        sa.select(lessons.c.stamp).where(lessons.c.position <= position).order_by(lessons.c.position.desc())
    )
    return sa.func.coalesce(last.limit(1).scalar_subquery(), 0)


_HEAD = sa.select(log_head.c.epoch, log_head.c.position, stamp_at(log_head.c.position))
_LOCK = sa.select(log_head.c.id).with_for_update()
_HOLDS = sa.select(log_head.c.id).where(
    log_head.c.epoch == sa.bindparam("epoch"),
    log_head.c.position >= sa.bindparam("position"),
    stamp_at(sa.bindparam("position")) == sa.bindparam("stamp"),
)


def read_head(connection: sa.Connection) -> Head:
    return Head(*connection.execute(_HEAD).one())


def lock_head(connection: sa.Connection) -> Head:
    """Until the transaction ends, no other changes the log."""
    connection.execute(_LOCK)
    return read_head(connection)


def holds(connection: sa.Connection, earlier: Head) -> bool:
    """Whether the log has only grown since this was its head."""
    return connection.scalar(_HOLDS, earlier._asdict()) is not None


def new_stamp() -> int:
    return 1 + secrets.randbits(62)


def raise_epoch(connection: sa.Connection, above: int = 0) -> int:
    """Makes every node rebuild its model. Returns the new epoch."""
    epoch = max(above, lock_head(connection).epoch) + 1 + secrets.randbits(31)
    connection.execute(log_head.update().values(epoch=epoch))
    return epoch
