from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import progress
from spamd.failures import BadInput, MissingInput


@click.command(epilog="Example: spamd backup /var/backups/spamd.db")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the database to FILE, also while the daemon runs. An older FILE is replaced."""
    from spamd.store.store import database_at
    from spamd.store.transfer import back_up

    settings = site.settings()
    database = database_at(settings.database)
    if database.is_missing():
        raise MissingInput(f"database {database.name} does not exist, so there is nothing to back up")
    if database.path and file.exists() and file.samefile(database.path):
        raise BadInput(f"{file} is the database itself. Name another file")
    if not file.parent.is_dir():
        raise MissingInput(f"{file.parent}: no such folder")
    with progress("Copying", None, "rows") as advance:
        back_up(site.store(settings, create=True).database, file, advance)
    click.echo(f"Backed up to {file}.")
