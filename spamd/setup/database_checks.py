"""Whether the database opens, takes writes and keeps to itself."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spamd.config.settings import Settings
from spamd.failures import Failure
from spamd.setup.finding import Finding, ok, problem, warning
from spamd.store.migrate import revision_of
from spamd.store.store import database_at

LOW_SPACE = 500 << 20


def check_database(settings: Settings) -> Iterator[Finding]:
    try:
        database = database_at(settings.database)
        if database.is_missing() or revision_of(database) is None:
            yield warning(
                f"database {database.name} does not exist yet", "Start the daemon, which creates it"
            )
            return
        database.verify()
        database.close()
    except Failure as failure:
        yield problem(
            str(failure), 'Check "database", its permissions and its disk. If it is corrupt, restore a backup'
        )
        return
    yield ok(f"database {database.name} is sound and takes writes")
    if database.path:
        yield from _check_file(database.path)


def _check_file(path: Path) -> Iterator[Finding]:
    status, owner = path.stat(), path.parent.stat().st_uid
    if status.st_mode & 0o077:
        yield problem(f"others can read the mail text in {path}", f"chmod 600 {path}*")
    if status.st_uid != owner and owner != 0 and os.geteuid() == 0:
        yield problem(f"{path} has another owner than its folder", f"chown --reference={path.parent} {path}*")
    if (free := shutil.disk_usage(path).free) < LOW_SPACE:
        yield warning(
            f"only {free >> 20} MB are free beside the database", "Make room, or lower the retention settings"
        )
