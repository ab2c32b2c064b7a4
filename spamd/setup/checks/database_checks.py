"""Whether the database opens, takes writes and keeps to itself."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spamd.config.settings import Settings
from spamd.failures import Failure
from spamd.setup.finding import Finding, ok, problem, warning
from spamd.store.migrate import REVISION, revision_of
from spamd.store.store import Store

LOW_SPACE = 500 << 20
NAMED = 20


def check_database(settings: Settings) -> Iterator[Finding]:
    try:
        store = Store(settings.database)
        database = store.database
        if database.is_missing() or revision_of(database) is None:
            yield warning(
                f"database {database.name} does not exist yet", "Start the daemon, which creates it"
            )
            return
        database.verify()
        damage = list(_check_rows(settings, store)) if revision_of(database) == REVISION else []
        database.close()
    except Failure as failure:
        yield problem(
            str(failure), 'Check "database", its permissions and its disk. If it is corrupt, restore a backup'
        )
        return
    yield from damage or [ok(f"database {database.name} is sound and takes writes")]
    if database.path:
        yield from _check_file(database.path)


def _check_rows(settings: Settings, store: Store) -> Iterator[Finding]:
    if positions := store.lessons.damaged():
        named = " ".join(map(str, positions[:NAMED]))
        yield problem(
            f"damaged lessons are skipped ({len(positions):,} in all): {named}",
            f"Restore a backup, or drop them: spamd unlearn {named}",
        )
    if ids := store.mail.damaged():
        yield warning(
            f"damaged remembered mail is skipped ({len(ids):,} in all): {' '.join(map(ascii, ids[:NAMED]))}",
            "It expires by itself, but check the disk",
        )
    if labels := sorted({ascii(x) for x, _ in store.lessons.in_force() if x not in settings.label_names}):
        yield warning(
            f"lessons with a label that the settings lack are skipped: {' '.join(labels[:NAMED])}",
            'If you did not drop it from "labels", they are damaged. `spamd lessons` lists them',
        )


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
