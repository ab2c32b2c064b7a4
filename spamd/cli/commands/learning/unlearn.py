from typing import Any

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, print_json
from spamd.cli.selecting import lesson_options, select_lessons


@click.command(epilog="Example: spamd unlearn --reporter sales@example.com --since 2027-01-30")
@lesson_options
@click.option("--dry-run", is_flag=True, help="Count the lessons and change nothing.")
@json_option
def command(dry_run: bool, as_json: bool, **conditions: Any) -> None:
    """Take back the lessons about a message, from a reporter or of a period.

    It picks the same lessons as `spamd lessons` does. Their overrides end at once, and the model is
    rebuilt as if they had never been given.
    """
    if all(value in (None, ()) for value in conditions.values()):
        raise click.UsageError("Name a message, a --reporter, a --source or a period.")
    settings = site.settings()
    store = site.store(settings)
    selection = select_lessons(settings, store, **conditions)
    count = store.lessons.count(selection) if dry_run else store.lessons.take_back(selection)
    in_background = bool(count) and not dry_run and not site.update_model(settings, store)
    if as_json:
        print_json({"lessons": count, "dry_run": dry_run})
    else:
        note = " The daemon is rebuilding the model." if in_background else ""
        click.echo(f"{'Would take' if dry_run else 'Took'} back {counted(count, 'lesson')}.{note}")
