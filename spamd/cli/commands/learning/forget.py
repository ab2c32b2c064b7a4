import time

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, print_json
from spamd.service.admin.forgetting import forget


@click.command(epilog="Example: spamd forget sales@example.com")
@click.argument("address")
@json_option
def command(address: str, as_json: bool) -> None:
    """Erase a user's remembered mail, lessons, correspondents and secret addresses."""

    settings = site.settings()
    store, user = site.store(settings), site.user(settings, address)
    erased = forget(settings, store, user, time.time())
    if erased.lessons:
        site.update_model(settings, store)
    if as_json:
        print_json({"user": user, "messages": erased.messages, "lessons": erased.lessons})
    else:
        click.echo(
            f"Erased {counted(erased.messages, 'message')} and {counted(erased.lessons, 'lesson')} of {user}."
        )
