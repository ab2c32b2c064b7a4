import sys
from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import progress
from spamd.failures import BadInput, MissingInput
from spamd.store.store import database_at
from spamd.store.transfer import back_up


@click.command(epilog="Example: spamd backup /var/backups/spamd.db")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def command(file: str) -> None:
    """Copy the database to FILE, also while the daemon runs.

    An older FILE is replaced. With - the copy goes to standard output.
    """

    settings, path = site.settings(), Path(file)
    database = database_at(settings.database)
    if database.is_missing():
        raise MissingInput(f"database {database.name} does not exist, so there is nothing to back up")
    if file == "-" and sys.stdout.isatty():
        raise click.UsageError("A backup is not text. Name a file, or redirect the output.")
    if database.path and path.exists() and path.samefile(database.path):
        raise BadInput(f"{file} is the database itself. Name another file")
    is_stream = file == "-" or (path.exists() and not path.is_file())  # a pipe or a device is never replaced
    if not is_stream and not (folder := path.resolve().parent).is_dir():
        raise MissingInput(f"{folder}: no such folder")
    site.unwind_on_signals()
    source = site.store(settings, create=True).database
    with progress("Copying", None, "rows") as advance:
        if is_stream:
            with click.open_file(file, "wb") as stream:
                back_up(source, stream, advance)
        else:
            back_up(source, path, advance)
            click.echo(f"Backed up to {file}.")
