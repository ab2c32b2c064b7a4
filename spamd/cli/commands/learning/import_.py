from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, print_json, print_table, progress
from spamd.failures import MissingInput
from spamd.lesson import HAM, SPAM, Source

if TYPE_CHECKING:
    from spamd.cli.importing import Plan
    from spamd.config.settings import Settings
    from spamd.evaluate.holdout import Estimate
    from spamd.mailboxes.folders import Folder

_LEFT_OUT = {
    "empty": "empty",
    "flagged": "flagged as spam by a filter, but not in Junk",
    "duplicate": "a further copy of one that is taken",
    "disputed": "filed both as ham and as spam",
    "too_old": "older than the newest {limit:,}, which is all that retention.lessons keeps",
}


@click.command(epilog="Example: spamd import --dry-run /var/vmail")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Show what would be learned, and change nothing.")
@json_option
def command(paths: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Learn from the mail that you already have, and estimate the accuracy.

    A PATH is a Maildir, an mbox or a whole mail root. Junk folders teach spam; Trash, Drafts and Sent
    are skipped; the others teach ham. It is safe to repeat.
    """
    settings = site.settings()
    from dataclasses import asdict

    from spamd.cli.importing import make_plan
    from spamd.mailboxes.folders import find_folders

    folders = find_folders(paths)
    if not folders:
        raise MissingInput(f"found no mail in {', '.join(paths)}. Name a Maildir, an mbox or a mail root")
    plan = make_plan(settings, folders)
    if not as_json:
        _print_plan(folders, plan, settings, dry_run)
    learned = 0 if dry_run else _learn(settings, plan)
    known = 0 if dry_run else sum(map(len, plan.mail.values())) - learned
    if not (as_json or dry_run):
        click.echo(f"Learned {counted(learned, 'message')}{f'; {known:,} known already' if known else ''}.")
    found = None if dry_run else _estimate(settings, plan)
    if as_json:
        print_json(
            {
                "dry_run": dry_run,
                "folders": [{"name": x.name, "label": x.label, "messages": len(x.messages)} for x in folders],
                "taken": {label: len(messages) for label, messages in plan.mail.items()},
                "left_out": plan.left_out,
                "learned": learned,
                "known": known,
                "estimate": asdict(found) if found else None,
            }
        )
    elif not dry_run:
        _print_estimate(found)


def _learn(settings: Settings, plan: Plan) -> int:
    from spamd.cli.teaching import teach

    store = site.store(settings, create=True)
    learned = teach(settings, store, plan.in_order(), Source.IMPORT)
    site.update_model(settings, store)  # also with nothing new: the last run may have been interrupted
    return learned


def _estimate(settings: Settings, plan: Plan) -> Estimate | None:
    from spamd.evaluate.holdout import estimate

    with progress("Estimating", None) as advance:
        return estimate(plan.mail, settings, advance)


def _print_plan(folders: Sequence[Folder], plan: Plan, settings: Settings, dry_run: bool) -> None:
    rows = [(x.label or "skipped", f"{len(x.messages):,}", x.name) for x in folders]
    print_table(("AS", "MESSAGES", "FOLDER"), rows)
    click.echo()
    for reason, count in plan.left_out.items():
        if count:
            why = _LEFT_OUT[reason].format(limit=settings.retention.lessons)
            click.echo(f"Leaving out {counted(count, 'message')}: {why}.")
    verb = "Would learn" if dry_run else "Learning"
    click.echo(f"{verb} {len(plan.mail[HAM]):,} ham and {len(plan.mail[SPAM]):,} spam, mixed, oldest first.")
    for label in (x for x, messages in plan.mail.items() if not messages):
        click.echo(f"No folder holds {label}. If one does, use `spamd learn {label} PATH` for it.")


def _print_estimate(found: Estimate | None) -> None:
    from spamd.evaluate.holdout import FEWEST_SCORED, HELD_OUT

    if found is None:
        click.echo(
            "Too little mail to tell the accuracy: that takes "
            f"{FEWEST_SCORED / HELD_OUT:.0f} or more different messages each of ham and of spam."
        )
        return
    click.echo(f"\nA trial model learned {found.taught:,} older messages, and scored the newest unseen:")
    for name, rate in (("ham tagged ", found.false_positives), ("spam missed", found.missed)):
        click.echo(
            f"  {name}  {rate.percent:4.1f}%  ({rate.wrong:,} of {rate.scored:,}; "
            f"95% interval {rate.low_percent:.1f}% to {rate.high_percent:.1f}%)"
        )
    click.echo("This takes your folders to be sorted right, and new mail to be like the newest in them.")
