"""Carries a plan out. Real mail goes to spamd only after the probe has passed."""

import signal
from collections.abc import Callable
from pathlib import Path

from spamd.failures import BadSettings
from spamd.setup.apply import dovecot
from spamd.setup.apply.draft import draft_of
from spamd.setup.apply.mail_system import MailSystem
from spamd.setup.apply.plan import Plan
from spamd.setup.apply.probe import Probe
from spamd.setup.apply.record import AppliedRun, put, replace_file, write_runs
from spamd.setup.apply.taking_out import take_out_last
from spamd.setup.apply.unit import as_daemon, find_unit
from spamd.setup.checks.database_checks import check_database
from spamd.setup.checks.dns_checks import check_dns
from spamd.setup.doctor import examine
from spamd.setup.finding import Finding
from spamd.store.store import Store


def put_in(
    plan: Plan,
    earlier: list[AppliedRun],
    learn: Callable[[], None],
    say: Callable[[str], None],
    show: Callable[[Finding], None],
) -> None:
    """`show` gets the doctor's findings. If this raises, all is as it was."""
    runs, database = [*earlier, plan.run], Store(plan.settings.database).database.path
    new_database = database if database and not database.exists() else None
    write_runs(runs)
    try:
        for file in plan.run.files:
            if file.path != str(dovecot.DROP_IN):
                put(file)
        learn()
        _connect(plan, runs, say)
        _consult_doctor(plan, show)
        plan.run.is_done = True
        write_runs(runs)
    except BaseException:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        say("That failed. Putting everything back.")
        take_out_last(runs, say)
        if new_database and not plan.run.was_running:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{new_database}{suffix}").unlink(missing_ok=True)
        raise


def _connect(plan: Plan, runs: list[AppliedRun], say: Callable[[str], None]) -> None:
    run, unit, postfix = plan.run, find_unit(), MailSystem(Path(plan.run.postfix_folder))
    say("Starting the daemon.")
    unit.enable()
    unit.restart()
    _refuse_edits(postfix, run.master_before)
    if lasting := run.entries:
        say("Sending a probe.")
        probe = Probe(plan.settings, postfix)
        run.entries = [*lasting, probe.entry.service]
        write_runs(runs)
        with draft_of(postfix.folder) as draft:
            replace_file(draft.folder / "master.cf", plan.unfed)
            probe.prepare(draft)
            postfix.load(probed := draft.content)
        probe.run(next((x.path for x in run.files if x.is_link), None))
        _refuse_edits(postfix, probed)
        say("The probe was tagged, its report was learned, and both are erased.")
    if run.entries or run.options:
        postfix.load(run.master_after)
    run.entries = lasting
    for file in (x for x in run.files if x.path == str(dovecot.DROP_IN)):
        put(file)
        dovecot.reload()
        dovecot.compile_scripts()


def _refuse_edits(postfix: MailSystem, expected: bytes) -> None:
    """The planned file would overwrite them."""
    if (postfix.folder / "master.cf").read_bytes() != expected:
        raise BadSettings("master.cf has changed since the plan was shown. Run this again")


def _consult_doctor(plan: Plan, show: Callable[[Finding], None]) -> None:
    """Mail is filtered without a resolver too, so trouble with one is shown and undoes nothing."""
    with as_daemon(plan.settings.database):
        found = list(check_database(plan.settings))
    found += examine(None, Path(plan.run.postfix_folder), without=(check_database, check_dns))
    for finding in (*found, *check_dns(plan.settings)):
        show(finding)
    if problems := [x.text for x in found if x.level == "problem"]:
        raise BadSettings(f"nothing was changed, because {problems[0]}")
