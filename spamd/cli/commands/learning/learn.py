import time

import click

from spamd.cli import selecting, site
from spamd.cli.output import counted, json_option, print_json
from spamd.lesson import Source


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
    from spamd.cli.teaching import teach
    from spamd.mailboxes.stored import find_messages
    from spamd.service.scan.reading import make_lesson

    messages = find_messages([path for path in paths if not selecting.is_id(path)])
    store = site.store(settings, create=True)
    known = selecting.remembered(store, list(filter(selecting.is_id, paths)))
    added = teach(settings, store, [(label, message) for message in messages], Source.ADMIN)
    if known:
        added += store.lessons.append(
            [make_lesson(x, label, Source.ADMIN, time.time(), mail=m) for m, x in known]
        )
    # With one label there is nothing to tell apart yet.
    if added and len({taught for taught, _ in store.lessons.in_force()}) > 1:
        site.update_model(settings, store)
    skipped = len(messages) + len(known) - added
    if as_json:
        print_json({"label": label, "learned": added, "skipped": skipped})
    else:
        rest = f"; {skipped:,} known already or empty" if skipped else ""
        click.echo(f"Learned {counted(added, 'message')} as {label}{rest}.")
