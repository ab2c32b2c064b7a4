from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import counted, progress
from spamd.failures import BadInput, MissingInput
from spamd.store.transfer import open_backup, restore


@click.command(epilog="Example: spamd restore --replace /var/backups/spamd.db")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--replace", is_flag=True, help="Go ahead although the database holds lessons, which are lost.")
def command(file: str, replace: bool) -> None:
    """Make the database equal to a backup, also while the daemon runs. FILE may be - for standard input."""

    settings, path = site.settings(), Path(file)
    if file != "-" and not path.exists():
        raise MissingInput(f"{file}: no such file")
    site.unwind_on_signals()
    is_stream = file == "-" or not path.is_file()
    # The backup is checked first, so a bad one does not leave a running daemon with a new, empty database.
    backup = click.get_current_context().with_resource(click.open_file(file, "rb")) if is_stream else path
    with open_backup(backup) as saved:
        store = site.store(settings, create=True)
        if not replace and (held := store.lessons.count()):
            raise BadInput(
                f"database {store.database.name} holds {counted(held, 'lesson')}. Add --replace to lose them"
            )
        with progress("Restoring", None, "rows") as advance:
            restore(store.database, saved, advance)
    site.update_model(settings, store)
    click.echo(f"Restored {counted(store.lessons.count(), 'lesson')}.")
