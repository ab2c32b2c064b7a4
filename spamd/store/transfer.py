"""Backup and restore. A backup is a SQLite database of the same format, whatever the site runs on."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from spamd.failures import BadInput, StoreUnavailable
from spamd.store import schema
from spamd.store.backends.database import Database
from spamd.store.backends.sqlite import Sqlite
from spamd.store.log.checkpoints import PARTS_AT_ONCE
from spamd.store.log.head import raise_epoch, read_head
from spamd.store.migrate import REVISION, migrate, revision_of
from spamd.store.users.people import note_erasure

Progress = Callable[[int], object]
_NOBODY = "\n"  # no user has this name
_TABLES = [
    x
    for x in schema.metadata.sorted_tables
    if x not in (schema.leases, schema.roll, schema.logins, schema.log_head)
]


def back_up(database: Database, target: Path | IO[Any], progress: Progress) -> None:
    """A file appears whole or not at all, and only its owner can read it. A symbolic link is followed."""
    if isinstance(target, Path):
        target = target.resolve()
    beside = target.parent if isinstance(target, Path) else None
    with tempfile.TemporaryDirectory(dir=beside, prefix=".spamd-backup-") as folder:
        copy = Sqlite(path := Path(folder, "backup"))
        migrate(copy)
        with database.read() as source, copy.write() as destination:
            head = read_head(source)
            destination.execute(schema.log_head.update().values(epoch=head.epoch, position=head.position))
            _copy(source, destination, progress)
        copy.seal()
        if isinstance(target, Path):
            path.replace(target)
        else:
            with path.open("rb") as file:
                shutil.copyfileobj(file, target)


@contextlib.contextmanager
def open_backup(backup: Path | IO[Any]) -> Iterator[Database]:
    """In today's format. An older one is migrated in a copy, so the backup itself never changes."""
    with tempfile.TemporaryDirectory(prefix="spamd-restore-") as folder, contextlib.ExitStack() as opened:
        path = Path(folder, "backup")
        if not isinstance(backup, Path):
            with path.open("wb") as file:
                shutil.copyfileobj(backup, file)
        saved = opened.enter_context(contextlib.closing(Sqlite(backup if isinstance(backup, Path) else path)))
        if _revision_of_backup(saved) != REVISION:
            if isinstance(backup, Path):
                saved = opened.enter_context(contextlib.closing(Sqlite(shutil.copyfile(backup, path))))
            migrate(saved)
        yield saved


def restore(database: Database, saved: Database, progress: Progress) -> None:
    """Replaces all content in one transaction. The new epoch makes running daemons load it."""
    checkpoints = schema.checkpoints
    with saved.read() as source, database.exclusive() as destination:
        head = read_head(source)
        epoch = raise_epoch(destination, above=head.epoch)
        for table in _TABLES:
            destination.execute(table.delete())
        _copy(source, destination, progress)
        note_erasure(destination, _NOBODY, time.time())  # any erasure makes workers load the contacts anew
        destination.execute(schema.log_head.update().values(position=head.position))
        destination.execute(checkpoints.update().where(checkpoints.c.epoch == head.epoch).values(epoch=epoch))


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
