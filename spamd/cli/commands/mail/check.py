import sys
import time
from collections.abc import Sequence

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
    from spamd.mailboxes.stored import Stored, find_messages
    from spamd.service.scan.judge import Case, Judge
    from spamd.service.scan.mirror import Mirror
    from spamd.service.scan.reading import Reader
    from spamd.service.scan.verdict import Verdict

    messages, store = find_messages(paths), site.store(settings)
    model, mirror, read = site.trained(settings, store).model, Mirror(settings, store), Reader(settings)
    judge, now = Judge(settings, lambda: model, mirror), time.time()
    users = (site.user(settings, user),) if user else ()
    mirror.refresh(now)
    store.close()  # each process that shares the work connects for itself

    def check(batch: Sequence[Stored]) -> list[tuple[str, Verdict]]:
        excerpts = read.streamed(map(Stored.read, batch))
        verdicts = judge.verdicts([Case(judge.in_context(x, users), "", users) for x in excerpts], now)
        return [(message.name, verdict) for message, verdict in zip(batch, verdicts, strict=True)]

    with progress("Checking", len(messages), shown=not sys.stdout.isatty()) as advance:
        for batch in in_batches(check, messages):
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
    if not model.ready:
        click.echo("spamd: still untrained, so only copies of reported spam count as spam", err=True)
