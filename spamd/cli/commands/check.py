import sys
import time

import click

from spamd.cli import site
from spamd.cli.output import json_option, print_json, printable, progress


@click.command(epilog="Example: spamd check --json ~/Maildir")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(allow_dash=True))
@click.option("--user", metavar="ADDRESS", help="Score as mail for this user, with their own reports.")
@json_option
def command(paths: tuple[str, ...], user: str | None, as_json: bool) -> None:
    """Score messages, without learning or remembering them.

    A PATH is a message file, an mbox, a Maildir, a folder of messages, or - for standard input.
    The exit code is 0 whatever the verdict.
    """
    settings = site.settings()
    from spamd.cli.bulk import in_batches
    from spamd.mail.mailboxes import Stored, find_messages
    from spamd.service.verdict import Verdict

    messages = find_messages(paths)
    service = site.trained(settings, site.store(settings)).service
    users, now = (site.user(settings, user),) if user else (), time.time()

    def judge(message: Stored) -> tuple[str, Verdict]:
        excerpt = service.judge.in_context(service.read(message.read()), users)
        return message.name, service.judge.verdict(excerpt, now, users=users)

    with progress("Checking", len(messages), shown=not sys.stdout.isatty()) as advance:
        for batch in in_batches(judge, messages):
            for path, verdict in batch:
                if as_json:
                    print_json(
                        {
                            "path": path,
                            "label": verdict.label,
                            "score": verdict.score,
                            "reason": verdict.reason,
                        }
                    )
                else:
                    sys.stdout.write(f"{verdict.label:<4} {verdict.score:7.2f}  {printable(path)}\n")
            advance(len(batch))
    if not service.judge.model().ready:
        click.echo("spamd: still untrained, so only copies of reported spam count as spam", err=True)
