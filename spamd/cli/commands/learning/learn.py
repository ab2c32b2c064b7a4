import time

import click

from spamd.cli import selecting, site
from spamd.cli.output import counted, json_option, print_json, warn
from spamd.cli.teaching import read_lessons
from spamd.failures import BadInput
from spamd.lesson import Source
from spamd.mailboxes.folders import without_other_labels
from spamd.mailboxes.passed_over import NOT_MAIL, PassedOver
from spamd.mailboxes.stored import find_messages
from spamd.service.scan.reading import make_lesson


@click.command(epilog="Example: spamd learn spam ~/Maildir/.Junk")
@click.argument("label")
@click.argument("paths", nargs=-1, required=True, metavar="PATH|ID...", type=click.Path(allow_dash=True))
@json_option
def command(label: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Learn messages as spam, ham or a label of your own.

    A PATH is a message file, an mbox, a Maildir, a folder of messages, or - for standard input.
    An ID is an X-Spam-Id, as `spamd log` shows it.
    """
    settings, label = site.settings(), label.lower()
    if label not in settings.label_names:
        raise click.UsageError(f"Unknown label {label!r}. Use one of: {', '.join(settings.label_names)}.")
    passed = PassedOver()
    found = find_messages([path for path in paths if not selecting.is_id(path)], passed)
    messages = [(label, x) for x in without_other_labels(found, label in settings.junk_labels, passed)]
    store = site.store(settings, create=True)
    known = selecting.remembered(store, list(filter(selecting.is_id, paths)))
    offered, added = len(known), 0
    # Each batch is committed, so an interrupted run can be repeated.
    for batch in read_lessons(settings, messages, Source.ADMIN, passed, lambda _, lesson, __: lesson):
        offered += len(batch)
        added += store.lessons.append(batch)
    if known:
        added += store.lessons.append(
            [make_lesson(x, label, Source.ADMIN, time.time(), mail=m) for m, x in known]
        )
    # With one label there is nothing to tell apart yet.
    if added and len({taught for taught, _ in store.lessons.in_force()}) > 1:
        site.update_model(settings, store)
    repeats = offered - added
    if as_json:
        skipped = len(found) + len(known) - added
        print_json({"label": label, "learned": added, "skipped": skipped, "passed_over": passed.counts})
    else:
        rest = f"; {repeats:,} known already" if repeats else ""
        click.echo(f"Learned {counted(added, 'message')} as {label}{rest}.")
    warn(*passed.sentences())
    passed.refuse_locked_mail()
    if not offered and (found or passed.counts[NOT_MAIL]):
        raise BadInput("found no mail to learn. Name whole messages, with their headers")
