import os
import sys

import click

from spamd.cli import local
from spamd.cli.output import printable
from spamd.failures import BadInput, TemporaryFailure


@click.command(epilog="Example: spamd filter --user sales@example.com < message.eml")
@local.user_option
@local.socket_option
@local.timeout_option
@click.option("--defer", is_flag=True, help="If the daemon gives no verdict, write nothing and exit 75.")
def command(user: str | None, path: str | None, timeout: float, defer: bool) -> None:
    """Tag one message, from standard input to standard output.

    For procmail, maildrop and fetchmail. If the daemon gives no verdict, the message is passed on untagged.
    """
    raw = sys.stdin.buffer.read()
    try:
        message = local.client(path, user, timeout).process(raw)
    except Exception as error:
        if defer and not isinstance(error, BadInput):  # waiting makes no message smaller
            raise TemporaryFailure(str(error)) from None
        _write(_without_forgeries(raw))
        click.echo(f"spamd: passed on untagged: {printable(str(error))}", err=True)
    else:
        _write(message)


def _without_forgeries(raw: bytes) -> bytes:
    from spamd.mail.edits.splicing import splice
    from spamd.mail.edits.writing import Edits

    settings = local.readable_settings()
    if settings and settings.tagging.trial:  # they are the other filter's
        return raw
    return b"".join(splice(raw, Edits(strip=True)))


def _write(message: bytes) -> None:
    """Unbuffered, so that a failure shows here and as one that the mail server tries again."""
    rest = memoryview(message)
    try:
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
    except OSError as error:
        raise TemporaryFailure(f"cannot write the message: {error.strerror}") from None
