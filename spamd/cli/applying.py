"""The dialogue of `spamd init --apply` and `--undo`."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import print_finding, printable
from spamd.config.load import DEFAULT_PATH
from spamd.config.postfix_tools import is_installed
from spamd.failures import BadSettings, Failure, TemporaryFailure
from spamd.setup.apply.record import NotUnderstood, read_runs
from spamd.setup.apply.taking_out import describe, take_out_last
from spamd.setup.postconf import Postconf

_LOCK = Path("/run/spamd-init.lock")
_COLOURS = {"+": "green", "-": "red"}


def apply(first_settings: str | None, postfix_folder: Path | None, yes: bool, may_import: bool) -> None:
    from spamd.setup.apply.plan import make_plan
    from spamd.setup.apply.putting_in import put_in

    _begin()
    if (site.config_path() or DEFAULT_PATH).resolve() != DEFAULT_PATH.resolve():
        raise NotUnderstood(f"the service reads its settings from {DEFAULT_PATH}")
    if not is_installed():
        raise NotUnderstood("Postfix is not installed")
    runs = read_runs()
    if runs and not runs[-1].is_done:
        raise BadSettings("the last run was cut short. Run `spamd-filter init --undo` first")
    plan = make_plan(Postconf(postfix_folder), first_settings, runs)
    for line in ["spamd is connected already. Nothing to change."] if plan.is_empty else plan.lines():
        click.secho(printable(line), fg=_COLOURS.get(line[:1]))
    for note in plan.notes:
        click.secho(printable(note), fg="yellow")
    if plan.is_empty:
        return
    if not _agrees("Make these changes?", yes):
        raise Failure("nothing was changed")
    shown = " ".join(map(str, plan.stores[:5])) + (" and more" if plan.stores[5:] else "")
    question = f"Learn from the mail in {printable(shown)} first, with Junk as spam and the rest as ham?"
    stores = plan.stores if plan.stores and may_import and _agrees(question, yes) else []
    put_in(plan, runs, lambda: _import(stores), _say, print_finding)
    _say("spamd filters your mail now. `spamd-filter init --undo` takes it out again.")


def undo(yes: bool) -> None:
    _begin()
    if not (runs := read_runs()):
        click.echo("Nothing to undo: `spamd init --apply` has changed nothing here.")
        return
    click.echo("This takes out:\n" + "\n".join(f"  {line}" for line in dict.fromkeys(describe(runs))))
    if not _agrees("Go on?", yes):
        raise Failure("nothing was changed")
    while runs:
        take_out_last(runs, _say)
    _say("Mail no longer passes spamd. The database stays.")


def _begin() -> None:
    if os.geteuid() != 0:
        raise BadSettings("this changes the mail server's settings, so run it as root")
    lock = click.get_current_context().with_resource(_LOCK.open("w"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise TemporaryFailure("another `spamd init` is at work. Wait for it to end") from None
    os.umask(0o022)  # the daemon and Dovecot's users read what is written
    site.unwind_on_signals()


def _say(text: str) -> None:
    """A lost terminal must not stop the work half way, least of all a rollback."""
    try:
        click.echo(printable(text))
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _agrees(question: str, yes: bool) -> bool:
    try:
        return yes or click.confirm(question)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise click.UsageError("There is nobody to ask. Give --yes.") from None


def _import(stores: list[Path]) -> None:
    """The filter works without it, so a store that is empty or in another format stops nothing."""
    if stores:
        code = subprocess.run([sys.executable, "-Im", "spamd", "import", *stores]).returncode
        if code not in (os.EX_OK, os.EX_NOINPUT, os.EX_DATAERR):
            raise Failure("the import failed. Run this again with --no-import")
