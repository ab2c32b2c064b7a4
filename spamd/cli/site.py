"""What a command works on: the settings, the database and the model that --config names.

Imports wait inside the functions, because `filter` and `report` run once per message and need few of them.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spamd.cli.output import progress

if TYPE_CHECKING:
    from spamd.config.settings import Settings
    from spamd.service.learning.trainer import Trainer
    from spamd.store.store import Store

postfix_option = click.option(
    "--postfix-config",
    "postfix_folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder with Postfix's main.cf, if not the usual one.",
)


def config_path() -> Path | None:
    path: Path | None = click.get_current_context().find_root().params["config"]
    return path


def settings() -> Settings:
    from spamd.config.load import load_settings

    return load_settings(config_path())


def store(settings: Settings, create: bool = False) -> Store:
    from spamd.store.store import open_store, open_store_to_read

    opened = (open_store if create else open_store_to_read)(settings.database)
    click.get_current_context().call_on_close(opened.close)
    return opened


def trained(settings: Settings, store: Store) -> Trainer:
    """A trainer whose model has every lesson in the log."""
    from spamd.service.learning.follower import up_to_date

    return up_to_date(settings, store, lambda lessons: progress("Training", lessons, "lessons"))


def user(settings: Settings, address: str) -> str:
    from spamd.service.users.names import Users, home_domain

    name = Users(settings.aliases).of_login(address, home_domain(settings))
    if not name:
        raise click.UsageError("The address is empty.")
    return name


def update_model(settings: Settings, store: Store) -> bool:
    """Brings the saved model up to the log. False if a running daemon will do that instead."""
    import time

    from spamd.store.leases import UPKEEP

    if store.leases.holder(UPKEEP, time.time()):
        return False
    trained(settings, store).save(time.time())
    return True


def unwind_on_signals() -> None:
    """Makes SIGTERM and SIGHUP end the command as Ctrl-C does, so that it removes its temporary files."""
    import signal
    import sys

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: sys.exit(128 + number))
