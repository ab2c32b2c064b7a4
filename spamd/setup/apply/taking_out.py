"""Takes a run's changes out again, in an order that strands no mail. Each step can be repeated."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from spamd.setup.apply import dovecot
from spamd.setup.apply.draft import Draft, draft_of
from spamd.setup.apply.mail_system import MailSystem
from spamd.setup.apply.programs import exists
from spamd.setup.apply.record import AppliedRun, NotUnderstood, replace_file, take_back, write_runs
from spamd.setup.apply.unit import NAME, find_unit
from spamd.setup.apply.wiring import FILTERS
from spamd.setup.master_cf import TRANSPORT


def describe(runs: list[AppliedRun]) -> Iterator[str]:
    for run in runs:
        yield from (f"master.cf: {x.name} of {x.service}" for x in run.options)
        yield from (f"master.cf: the entry {x}" for x in run.entries)
        yield from (f"what was written to {x.path}" for x in run.files)
    yield f"the start of the service {NAME}"


def take_out_last(runs: list[AppliedRun], say: Callable[[str], None]) -> None:
    """Removes it from `runs`, and from the record."""
    run, unit = runs[-1], find_unit()
    run.is_done = False
    write_runs(runs)
    postfix = MailSystem(Path(run.postfix_folder))
    has_postfix = exists("postconf") and (postfix.folder / "master.cf").exists()
    if has_postfix:
        _take_out_of_postfix(run, postfix, say)
    try:
        _take_out_of_dovecot(run)  # before the requeue, since its reload defers deliveries
    finally:
        if has_postfix and run.entries:
            _free_mail(postfix, say)
    if unit.is_installed() and not run.was_running:
        unit.stop()
    if unit.is_installed() and not run.was_enabled:
        unit.disable()
    for file in run.files:
        if not take_back(file):
            say(f"Kept {file.path}, which you have edited.")
    if run.files and run.was_running and unit.is_running():
        unit.restart()
    runs.pop()
    write_runs(runs)
    for folder in run.folders:
        with contextlib.suppress(OSError):
            Path(folder).rmdir()


def _take_out_of_postfix(run: AppliedRun, postfix: MailSystem, say: Callable[[str], None]) -> None:
    filters = {f"{x.name}={x.after}" for x in run.options if x.name in FILTERS}
    if (postfix.folder / "master.cf").read_bytes() != run.master_before:
        _disconnect(run, postfix, filters, say)
    elif filters:  # the file may have been restored without a reload
        postfix.reload()
        postfix.end_sessions(filters)


def _free_mail(postfix: MailSystem, say: Callable[[str], None]) -> None:
    if requeued := postfix.requeue():
        say(f"Requeued {requeued:,} that waited for spamd.")
    if held := postfix.waiting("hold"):
        say(f"Mail on hold still names spamd, so release it with `postsuper -r ID`: {' '.join(held)}")


def _disconnect(run: AppliedRun, postfix: MailSystem, filters: set[str], say: Callable[[str], None]) -> None:
    with draft_of(postfix.folder) as draft:
        is_untouched = draft.content == run.master_after
        if run.entries and draft.inherited("content_filter").startswith(f"{TRANSPORT}:"):
            raise NotUnderstood("content_filter in main.cf sends mail to spamd. Remove it first")
        for option in run.options:
            draft.revert(option)
        if run.entries:
            _drop_other_filters(draft, run, filters, say)
            postfix.load(draft.content)
            postfix.end_sessions(filters)
            if postfix.is_running() and find_unit().is_running():
                postfix.drain()
            if not run.was_running and find_unit().is_installed():
                find_unit().stop()  # while its next hops are still there
            if (now := (postfix.folder / "master.cf").read_bytes()) != draft.content:  # edited meanwhile
                is_untouched = False
                replace_file(draft.folder / "master.cf", now)
        for service in run.entries:
            draft.remove(service)
        # postconf rewrites the layout of each entry that it edits.
        is_as_before = is_untouched or draft.reads_as(run.master_before)
        postfix.load(run.master_before if is_as_before else draft.content)


def _drop_other_filters(draft: Draft, run: AppliedRun, filters: set[str], say: Callable[[str], None]) -> None:
    """Those that the admin added would send mail to a filter that is gone. They join `filters`."""
    for service, name, value in (x for x in draft.all_options() if x[0] not in run.entries):
        if name in FILTERS and (f"{name}={value}" in filters or value.startswith(f"{TRANSPORT}:")):
            say(f"Removing {name} of {service} too, since it sends mail to spamd.")
            filters.add(f"{name}={value}")
            draft.set(service, {name: None})


def _take_out_of_dovecot(run: AppliedRun) -> None:
    """An edited drop-in cannot stay in force without the daemon, so it gets a name that Dovecot skips."""
    for file in (x for x in run.files if x.path == str(dovecot.DROP_IN) and dovecot.DROP_IN.exists()):
        if not take_back(file):
            dovecot.DROP_IN.rename(f"{dovecot.DROP_IN}.removed")
        if dovecot.is_installed():
            dovecot.reload()
        for compiled in dovecot.SCRIPTS.glob("*.svbin"):
            compiled.unlink()
