import sys
import time
from collections.abc import Iterator, Sequence

import click

from spamd.cli import site
from spamd.cli.bulk import in_batches
from spamd.cli.output import json_option, print_json, printable, progress, warn
from spamd.mail.excerpt import Excerpt
from spamd.mailboxes.passed_over import PassedOver
from spamd.mailboxes.stored import Stored, find_messages, read_mail
from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.mirror import Focus, Mirror
from spamd.service.scan.reading import Reader
from spamd.service.scan.verdict import Verdict
from spamd.service.users.recipients import Recipient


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
    passed = PassedOver()
    messages, store = find_messages(paths, passed), site.store(settings)
    model, read, now = site.trained(settings, store).model, Reader(settings), time.time()
    users = (site.user(settings, user),) if user else ()

    def read_batch(batch: Sequence[Stored]) -> tuple[list[str], list[Excerpt], PassedOver]:
        names, unread = [], PassedOver()

        def raws() -> Iterator[bytes]:
            for message in batch:
                # Bare text is scored too, if it is all that was asked for.
                is_alone = paths == (message.name,)
                if raw := message.read() if is_alone else read_mail(message, unread):
                    names.append(message.name)
                    yield raw

        excerpts = list(read.streamed(raws()))
        return names, excerpts, unread

    single = read_batch(messages) if len(messages) == 1 else None
    mirror = Mirror(settings, store, Focus(single[1][0], users) if single and single[1] else None)
    judge = Judge(settings, lambda: model, mirror)
    mirror.refresh(now)
    store.close()  # each process that shares the work connects for itself

    def check(batch: Sequence[Stored]) -> tuple[list[tuple[str, Verdict]], PassedOver]:
        names, excerpts, unread = single or read_batch(batch)
        verdicts = judge.verdicts([judge.cases(Case(x), [Recipient(*users)])[0] for x in excerpts], now)
        return list(zip(names, verdicts, strict=True)), unread

    with progress("Checking", len(messages), shown=not sys.stdout.isatty()) as advance:
        for batch, unread in in_batches(check, messages):
            passed.update(unread)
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
    warn(*passed.sentences())
    if not model.ready:
        warn("still untrained, so only copies of reported spam count as spam")
    passed.refuse_locked_mail()
