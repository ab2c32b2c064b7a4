import math
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.bulk import BATCH, meanwhile
from spamd.cli.importing import UNOPENED_DAYS, ImportPlan, make_plan
from spamd.cli.output import counted, json_option, print_json, print_table, progress, warn
from spamd.config.settings import Settings
from spamd.evaluate.holdout import FEWEST_SCORED, HELD_OUT, Estimate, estimate
from spamd.evaluate.variety import MailKind, Variety, variety_of
from spamd.failures import MissingInput
from spamd.lesson import HAM, SPAM
from spamd.mailboxes.folder_names import Role
from spamd.mailboxes.folders import Folder, find_folders
from spamd.mailboxes.passed_over import EMPTY, PassedOver
from spamd.mailboxes.special_use import special_uses
from spamd.service.learning.mixing import interleave

_LEFT_OUT = {
    "flagged": "flagged as spam by a filter, but not in Junk",
    "unopened": f"in an inbox, from the last {UNOPENED_DAYS} days, and not yet opened",
    "duplicate": "a further copy of one that is taken",
    "disputed": "filed both as ham and as spam",
    "too_old": "older than the newest {limit:,}, which is all that retention.lessons keeps",
}
_KINDS = {
    MailKind.PERSONAL: "personal mail",
    MailKind.NEWSLETTER: "newsletters",
    MailKind.NOTICE: "automatic notices and receipts",
    MailKind.BOUNCE: "bounces",
}
_LANGUAGES = {  # others are shown by their code
    "ar": "Arabic", "cs": "Czech", "de": "German", "el": "Greek", "en": "English", "es": "Spanish",
    "fa": "Persian", "fr": "French", "he": "Hebrew", "hi": "Hindi", "id": "Indonesian", "it": "Italian",
    "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese",
    "zh": "Chinese",
}  # fmt: skip


@click.command(epilog="Example: spamd import --dry-run /var/vmail")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Show what would be learned, and change nothing.")
@click.option("--skip", multiple=True, metavar="FOLDER", help="Leave out this folder or user. Repeatable.")
@click.option("--spam", multiple=True, metavar="FOLDER", help="Learn this folder as spam. Repeatable.")
@click.option("--ham", multiple=True, metavar="FOLDER", help="Learn this folder as ham. Repeatable.")
@click.option(
    "--dovecot-config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The dovecot.conf that flags special-use folders, if not the usual one.",
)
@json_option
def command(
    paths: tuple[str, ...],
    dry_run: bool,
    skip: tuple[str, ...],
    spam: tuple[str, ...],
    ham: tuple[str, ...],
    dovecot_config: Path | None,
    as_json: bool,
) -> None:
    """Learn from the mail that you already have, say what it lacks, and estimate the accuracy.

    A PATH is a Maildir, an mbox or a whole mail root. Junk folders teach spam; Trash, Drafts and Sent
    are skipped; the others teach ham. It is safe to repeat.

    A FOLDER is a name or the end of a path, in any letter case and with * for anything, such as
    'Lists/*' or sales/Offers. It includes its subfolders.
    """
    settings, passed = site.settings(), PassedOver()
    given: dict[Role, tuple[str, ...]] = {"ham": ham, "spam": spam, "skipped": skip}
    choices = {pattern: role for role, patterns in given.items() for pattern in patterns}
    folders = find_folders(paths, passed, choices, special_uses(dovecot_config))
    with make_plan(settings, folders, passed) as plan:
        taken = sum(map(len, plan.mail.values()))
        warn(*passed.sentences())
        if not (taken or any(plan.left_out.values()) or any(x.label is None for x in folders)):
            passed.refuse_locked_mail()
            raise MissingInput(f"found no mail in {', '.join(paths)}. Name a Maildir, an mbox or a mail root")
        if not as_json:
            _print_plan(folders, plan, settings, dry_run)
        learned, known, found = 0, 0, None
        if dry_run:
            variety = _variety(plan)
        else:
            with meanwhile(lambda: (estimate(plan.mail, plan.lesson, settings), _variety(plan))) as trial:
                learned = _learn(settings, plan)
                known, (found, variety) = taken - learned, trial.result()
    if as_json:
        print_json(
            {
                "dry_run": dry_run,
                "folders": [{"name": x.name, "label": x.label, "messages": len(x.messages)} for x in folders],
                "taken": {label: len(messages) for label, messages in plan.mail.items()},
                "left_out": {"empty": passed.counts[EMPTY]} | plan.left_out,
                "passed_over": passed.counts,
                "learned": learned,
                "known": known,
                "estimate": asdict(found) if found else None,
                "variety": asdict(variety),
            }
        )
    else:
        if not dry_run:
            already = f"; {known:,} known already" if known else ""
            click.echo(f"Learned {counted(learned, 'message')}{already}.")
            _print_estimate(found)
        _print_gaps(variety)
    passed.refuse_locked_mail()


def _variety(plan: ImportPlan) -> Variety:
    return variety_of(map(plan.lesson, chain(*plan.mail.values())))


def _learn(settings: Settings, plan: ImportPlan) -> int:
    """Each batch is committed, so an interrupted run can be repeated."""
    store, order, learned = site.store(settings, create=True), interleave(plan.mail.values()), 0
    with progress("Storing", len(order)) as advance:
        for start in range(0, len(order), BATCH):
            batch = list(map(plan.lesson, order[start : start + BATCH]))
            learned += store.lessons.append(batch)
            advance(len(batch))
    site.update_model(settings, store)  # also with nothing new: the last run may have been interrupted
    return learned


def _print_plan(folders: Sequence[Folder], plan: ImportPlan, settings: Settings, dry_run: bool) -> None:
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
        click.echo(
            f"No folder holds {label}. If one does, use --{label} FOLDER or `spamd learn {label} PATH`."
        )


def _print_estimate(found: Estimate | None) -> None:
    if found is None:
        click.echo(
            "Too little mail to tell the accuracy: that takes "
            f"{FEWEST_SCORED / HELD_OUT:.0f} or more different messages each of ham and of spam."
        )
        return
    click.echo(f"\nA trial model learned {found.taught:,} older messages, and scored the newest unseen:")
    for name, rate in (("ham tagged ", found.false_positives), ("spam missed", found.missed)):
        bound = math.ceil(10 * rate.high_percent) / 10
        click.echo(f"  {name}  {rate.wrong:,} of {rate.scored:,}, so expect at most {bound:.1f}%")
    click.echo(
        "Each bound is the top of a 95% interval. It holds only for mail like the newest in these folders,\n"
        "and only if they are sorted right."
    )


def _print_gaps(variety: Variety) -> None:
    gaps = [(_KINDS[kind], variety.ham_by_kind[kind], "") for kind in variety.lacking_kinds]
    for gap in variety.lacking_languages:
        name = _LANGUAGES.get(gap.language, f'the language "{gap.language}"')
        gaps.append((f"mail in {name}", gap.ham, f", against {gap.spam:,} spam"))
    if not gaps:
        return
    click.echo("\nThese folders have few or no good examples of:")
    for name, count, against in gaps:
        click.echo(f"  {name}: {count or 'none'}{against}")
    click.echo(
        "Good mail of these kinds is likelier to be tagged. If you get any, teach a few dozen of each\n"
        "with `spamd learn ham PATH`, or add a skipped folder that holds some with --ham FOLDER.\n"
        "Until then, ask your users to look through their tagged mail and report the mistakes."
    )
