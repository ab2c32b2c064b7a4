"""Works out all that `init --apply` would change, and changes nothing."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from spamd.config.load import DEFAULT_PATH, load_settings
from spamd.config.settings import Settings
from spamd.setup.apply import dovecot
from spamd.setup.apply.draft import draft_of
from spamd.setup.apply.mail_system import MailSystem
from spamd.setup.apply.record import AppliedRun, ChangedFile, NotUnderstood
from spamd.setup.apply.stores import find_stores
from spamd.setup.apply.unit import NAME, find_unit
from spamd.setup.apply.wiring import plan_wiring
from spamd.setup.master_cf import Entry
from spamd.setup.postconf import Postconf

_SOCKET_SETTING = f"""
# Dovecot reports moved mail here.
local: {{listen: {dovecot.SOCKET}, socket_group: {dovecot.GROUP}}}
"""


@dataclass(frozen=True, slots=True)
class Plan:
    run: AppliedRun
    settings: Settings
    entries: list[Entry]
    unfed: bytes  # master.cf with the new entries, and no mail sent to them yet
    stores: list[Path]
    notes: list[str]

    @property
    def is_empty(self) -> bool:
        run = self.run
        return run.was_enabled and run.was_running and not (run.options or run.entries or run.files)

    def lines(self) -> Iterator[str]:
        run = self.run
        if self.entries or run.options:
            yield f"+++ {run.postfix_folder}/master.cf"
        yield from (
            f"+{line}" for entry in self.entries for line in str(replace(entry, comment="")).splitlines()
        )
        for option in run.options:
            if option.before:
                yield f"-  {option.service}: {option.name} = {option.before}"
            yield f"+  {option.service}: {option.name} = {option.after}"
        for file in run.files:
            if file.is_link:
                yield f"+++ {file.path}, a link to {file.text}"
            elif file.path.endswith("report.sieve"):
                yield f"+++ {file.path}, which reports moves into and out of Junk"
            else:
                yield from (f"+++ {file.path}", *(f"+{line}" for line in file.text.splitlines()))
        yield f"The service {NAME} will be enabled and started, and the servers reloaded."


def make_plan(postfix: Postconf, first_settings: str | None, earlier: list[AppliedRun]) -> Plan:
    """`first_settings` is the text for a site that has no settings yet."""
    folder, unit, notes = Path(postfix.main["config_directory"]), find_unit(), []
    if not unit.is_installed():
        raise NotUnderstood(f"the service {NAME} is not installed")
    if not MailSystem(folder).is_running():
        raise NotUnderstood("Postfix is not running")
    run = AppliedRun(str(folder), was_enabled=unit.is_enabled(), was_running=unit.is_running())
    addition = first_settings or ""
    settings = _settings_with(addition)
    if dovecot.is_installed() and not any(x.path == str(dovecot.DROP_IN) for y in earlier for x in y.files):
        try:
            socket_setting = _socket_setting(settings)
            run.files, addition = dovecot.plan_files(), addition + socket_setting
            settings = _settings_with(addition)
        except NotUnderstood as reason:
            notes.append(f"Dovecot is left as it is, so moves to Junk teach nothing: {reason}.")
    run.files[:0] = [ChangedFile(str(DEFAULT_PATH), addition)] if addition else []
    new_folders = {x for file in run.files for x in Path(file.path).parents if not x.exists()}
    run.folders = sorted(map(str, new_folders), reverse=True)

    done = {x for y in earlier for x in (*y.entries, *(option.service for option in y.options))}
    with draft_of(folder) as draft:
        wiring, run.master_before = plan_wiring(settings, postfix, draft, done), draft.content
        for entry in wiring.entries:
            draft.add(entry)
        unfed = draft.content
        for option in wiring.options:
            draft.set(option.service, {option.name: option.after})
        run.master_after = draft.content
    run.entries, run.options = [x.service for x in wiring.entries], wiring.options
    return Plan(
        run, settings, wiring.entries, unfed, [] if earlier else find_stores(postfix), wiring.notes + notes
    )


def _settings_with(addition: str) -> Settings:
    if not addition:
        return load_settings(DEFAULT_PATH)
    with tempfile.NamedTemporaryFile() as file:
        file.write((DEFAULT_PATH.read_bytes() if DEFAULT_PATH.exists() else b"") + addition.encode())
        file.flush()
        return load_settings(Path(file.name))


def _socket_setting(settings: Settings) -> str:
    local = settings.local
    if local.socket_path == dovecot.SOCKET and local.socket_group == dovecot.GROUP:
        return ""
    written = DEFAULT_PATH.read_bytes() if DEFAULT_PATH.exists() else b""
    if local.listen or re.search(rb"^local\s*:|^\{|\0", written, re.MULTILINE):
        raise NotUnderstood(f"the settings need `{_SOCKET_SETTING.splitlines()[-1]}`")
    return _SOCKET_SETTING
