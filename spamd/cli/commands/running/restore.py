from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import counted, progress
from spamd.failures import BadInput


@click.command(epilog="Example: spamd restore --replace /var/backups/spamd.db")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Go ahead although the database holds lessons, which are lost.")
def command(file: Path, replace: bool) -> None:
    """Make the database equal to a backup, also while the daemon runs."""
    from spamd.store.transfer import restore

    settings = site.settings()
    store = site.store(settings, create=True)
    if not replace and (held := store.lessons.count()):
        raise BadInput(
            f"database {store.database.name} holds {counted(held, 'lesson')}. Add --replace to lose them"
        )
    with progress("Restoring", None, "rows") as advance:
        restore(store.database, file, advance)
    site.update_model(settings, store)
    click.echo(f"Restored {counted(store.lessons.count(), 'lesson')}.")
