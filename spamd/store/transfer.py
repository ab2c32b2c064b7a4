"""Backup and restore. A backup is a SQLite database of the same format, whatever the site runs on."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from spamd.failures import BadInput, MissingInput, StoreUnavailable
from spamd.store import schema
from spamd.store.checkpoints import PARTS_AT_ONCE
from spamd.store.database import Database
from spamd.store.lessons import lock_head
from spamd.store.migrate import REVISION, migrate, revision_of
from spamd.store.sqlite import Sqlite

Progress = Callable[[int], object]
_TABLES = [
    x for x in schema.metadata.sorted_tables if x not in (schema.leases, schema.logins, schema.log_head)
]


def back_up(database: Database, target: Path, progress: Progress) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".spamd-backup-") as folder:
        copy = Sqlite(Path(folder, "backup"))
        migrate(copy)
        with database.read() as source, copy.write() as destination:
            head = source.execute(sa.select(schema.log_head)).one()
            destination.execute(schema.log_head.update().values(epoch=head.epoch, position=head.position))
            _copy(source, destination, progress)
        copy.seal()
        Path(folder, "backup").replace(target)


def restore(database: Database, backup: Path, progress: Progress) -> None:
    """Replaces all content in one transaction. The new epoch makes running daemons load it."""
    if not backup.is_file():
        raise MissingInput(f"{backup}: no such file")
    with tempfile.TemporaryDirectory() as folder:
        saved = Sqlite(backup)
        revision = _revision_of_backup(saved)
        if revision != REVISION:  # migrate a copy, never the backup itself
            saved = Sqlite(shutil.copyfile(backup, Path(folder, "backup")))
            migrate(saved)
        with saved.read() as source, database.write() as destination:
            head = source.execute(sa.select(schema.log_head)).one()
            epoch = max(head.epoch, lock_head(destination).epoch) + 1
            for table in _TABLES:
                destination.execute(table.delete())
            _copy(source, destination, progress)
            destination.execute(schema.log_head.update().values(epoch=epoch, position=head.position))
            checkpoints = schema.checkpoints
            destination.execute(
                checkpoints.update().where(checkpoints.c.epoch == head.epoch).values(epoch=epoch)
            )
        saved.close()


def _revision_of_backup(saved: Database) -> str:
    try:
        revision = revision_of(saved)
    except StoreUnavailable as failure:
        raise BadInput(f"not a readable spamd backup: {failure}") from None
    if revision is None:
        raise BadInput(f"{saved.name} is not a spamd backup")
    return revision


def _copy(source: sa.Connection, destination: sa.Connection, progress: Progress) -> None:
    for table in _TABLES:
        rows_at_once = PARTS_AT_ONCE if table is schema.checkpoint_parts else 500
        result = source.execute(sa.select(table).execution_options(yield_per=rows_at_once))
        for rows in result.mappings().partitions():
            destination.execute(table.insert(), [dict(row) for row in rows])
            progress(len(rows))
