import sys

import click

from spamd.cli import local
from spamd.cli.output import json_option, print_json
from spamd.mailboxes.folder_names import Role, role_of


@click.command(epilog="Example: spamd report spam --user sales@example.com < message.eml")
@click.argument("label", required=False)
@click.option("--moved-from", "source", metavar="FOLDER", help="The IMAP folder that the message left.")
@click.option("--moved-to", "target", metavar="FOLDER", help="The IMAP folder that it is in now.")
@local.user_option
@local.socket_option
@local.timeout_option
@json_option
def command(
    label: str | None,
    source: str | None,
    target: str | None,
    user: str | None,
    path: str | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Report the message on standard input, as a user.

    Give a LABEL, or the two folders of a move. A move into a spam folder teaches spam, and a move from
    one to a folder of kept mail teaches ham. Folder names mean what they mean to `spamd import`.

    For IMAPSieve and mail readers. It asks the running daemon, and needs no access to the database.
    """
    if label is None and source is not None and target is not None:
        label = _label_of_move(_role(source), _role(target))
    elif label is None or source is not None or target is not None:
        raise click.UsageError("Give either a LABEL, or both --moved-from and --moved-to.")
    raw = sys.stdin.buffer.read()  # also if it teaches nothing, so that the writer sees no broken pipe
    is_new = label is not None and local.client(path, user, timeout).tell(label, raw)
    if as_json:
        print_json({"label": label and label.lower(), "new": is_new})
    elif label is None:
        click.echo("This move teaches nothing.")
    else:
        click.echo(f"{'Learned' if is_new else 'Already known'} as {label.lower()}.")


def _label_of_move(source: Role, target: Role) -> str | None:
    """Throwing spam away does not make it ham, and sorting it among spam folders says nothing new."""
    if source == target or target == "skipped":
        return None
    return target if "spam" in (source, target) else None


def _role(folder: str) -> Role:
    """Sieve is not told the server's separator of levels, which is "/" or "."."""
    return role_of(folder.split("/" if "/" in folder else "."))
