import sys

import click

from spamd.cli import local
from spamd.cli.output import json_option, print_json


@click.command(epilog="Example: spamd report spam --user sales@example.com < message.eml")
@click.argument("label")
@local.user_option
@local.socket_option
@local.timeout_option
@json_option
def command(label: str, user: str | None, path: str | None, timeout: float, as_json: bool) -> None:
    """Report the message on standard input, as a user.

    For IMAPSieve and mail readers. It asks the running daemon, and needs no access to the database.
    """
    is_new = local.client(path, user, timeout).tell(label, sys.stdin.buffer.read())
    if as_json:
        print_json({"label": label.lower(), "new": is_new})
    else:
        click.echo(f"{'Learned' if is_new else 'Already known'} as {label.lower()}.")
