"""All the checks, in the order in which one would fix them."""

from collections.abc import Collection, Iterator
from pathlib import Path

from spamd.config.load import DEFAULT_PATH, load_settings
from spamd.config.postfix_tools import is_installed
from spamd.failures import BadSettings, Failure
from spamd.setup import postconf
from spamd.setup.checks.database_checks import check_database
from spamd.setup.checks.dns_checks import check_dns
from spamd.setup.checks.dovecot_checks import check_dovecot
from spamd.setup.checks.policy_checks import check_refusing
from spamd.setup.checks.port_checks import check_ports
from spamd.setup.checks.postfix_checks import check_postfix
from spamd.setup.checks.unit_checks import check_unit
from spamd.setup.finding import Finding, ok, problem, warning


def examine(
    config: Path | None, postfix_folder: Path | None, without: Collection[object] = ()
) -> Iterator[Finding]:
    """Each finding once. A caller may run the checks of the database and the DNS itself."""
    seen = set()
    for finding in _findings(config, postfix_folder, without):
        if finding not in seen:
            seen.add(finding)
            yield finding


def _findings(
    config: Path | None, postfix_folder: Path | None, without: Collection[object]
) -> Iterator[Finding]:
    try:
        settings = load_settings(config)
    except BadSettings as failure:
        yield problem(str(failure), "Correct the settings, and run `spamd doctor` again")
        return
    if config or DEFAULT_PATH.exists():
        yield ok(f"the settings in {config or DEFAULT_PATH} are valid")
    else:
        yield warning(f"there is no {DEFAULT_PATH}, so the defaults apply", "Run `spamd init`")
    yield from check_database(settings) if check_database not in without else ()
    yield from check_ports(settings)
    yield from check_refusing(settings, settings.listeners)
    yield from check_dns(settings) if check_dns not in without else ()
    yield from check_unit(settings)
    yield from check_dovecot(settings)
    if is_installed():
        try:
            yield from check_postfix(settings, postconf.Postconf(postfix_folder))
        except Failure as failure:
            yield warning(
                f"cannot read Postfix's settings: {failure}", "Name their folder with --postfix-config"
            )
