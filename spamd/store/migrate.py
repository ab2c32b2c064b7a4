"""Brings a database to this version's format, all at once or not at all."""

from pathlib import Path

import sqlalchemy as sa

from spamd.failures import BadSettings
from spamd.store.backends.database import Database

REVISION = "0002"  # of the latest migration

_VERSION = sa.table("alembic_version", sa.column("version_num"))
_HERE = Path(__file__).parent
# A wheel carries the migrations inside this package; a checkout has them at its top.
MIGRATIONS = _HERE / "migrations" if (_HERE / "migrations").is_dir() else _HERE.parents[1] / "migrations"


def revision_of(database: Database) -> str | None:
    """None if it has no tables yet. A format from a newer spamd is refused before anything is written."""
    if not database.has_table(_VERSION.name):
        return None
    found: str | None = next((x for (x,) in database.rows(sa.select(_VERSION.c.version_num))), None)
    if found is not None and not (len(found) == len(REVISION) and found <= REVISION):
        raise BadSettings(
            f"database {database.name} has format {found!r}, from a newer spamd than this one "
            f"(format {REVISION}). Upgrade spamd; the database is unchanged"
        )
    return found


def migrate(database: Database) -> None:
    database.create_file()
    if revision_of(database) == REVISION:
        return
    from alembic import command, config

    alembic = config.Config()
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    database.prepare()
    with database.exclusive() as connection:
        alembic.attributes["connection"] = connection
        command.upgrade(alembic, "head")
