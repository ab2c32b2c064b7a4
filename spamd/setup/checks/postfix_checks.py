"""Whether Postfix sends the right mail to each listener, and takes it back without a loop."""

from collections.abc import Iterator

from spamd.config.settings import Settings
from spamd.mail.login import LOGIN_FIELD
from spamd.setup.checks.address_checks import (
    check_aliases,
    check_domains,
    check_feedback_is_accepted,
    check_mailboxes,
    is_unlisted_table,
)
from spamd.setup.checks.policy_checks import check_refusing
from spamd.setup.checks.route_checks import check_route
from spamd.setup.finding import AS_PRINTED, Finding, ok, problem, warning
from spamd.setup.postconf import Daemon, Postconf
from spamd.setup.routes import Route, find_routes

RESTRICTIONS = [f"smtpd_{stage}_restrictions" for stage in ("client", "helo", "sender", "relay", "recipient")]


def check_postfix(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    routes = find_routes(settings, postfix)
    feeders = {name: [x.source for x in routes if x.listener == name] for name in settings.listeners}
    found = [*_check_wiring(settings, postfix, routes), *check_mailboxes(settings, postfix)]
    found += [finding for route in routes for finding in check_route(settings, postfix, route)]
    found += [*_check_coverage(settings, postfix, feeders), *check_domains(settings, postfix)]
    scanning = [x.source for x in routes if x.listener != "outbound" and x.source.command == "smtpd"]
    found += check_aliases(settings, postfix, scanning)
    if feeders.get("inbound"):
        found += check_refusing(settings, {x.listener for x in routes})
    for daemon in feeders.get("outbound", []):
        found += _check_submission(daemon)
    for daemon in [*feeders.get("outbound", []), *filter(_is_for_logins, feeders.get("milter", []))]:
        found += check_feedback_is_accepted(settings, postfix, daemon)
    yield from dict.fromkeys(found) or [
        ok("Postfix hands the right mail to each listener, and takes it back without a loop")
    ]


def _check_wiring(settings: Settings, postfix: Postconf, routes: list[Route]) -> Iterator[Finding]:
    unfed = settings.listeners.keys() - {x.listener for x in routes}
    if settings.inbound.protocol == "lmtp":  # a lookup table may lead to it
        unfed.discard("inbound")
    for name in sorted(unfed & {"inbound", "outbound", "milter"}):
        yield warning(f"Postfix sends no mail to {name}", f"Add a filter to master.cf, {AS_PRINTED}")
    for daemon in postfix.daemons:
        if daemon.command == "postscreen" and daemon.own & {
            "content_filter",
            "smtpd_proxy_filter",
            "smtpd_milters",
        }:
            yield problem(
                f"Postfix's {daemon.name} is postscreen, which ignores the options for a filter",
                "Move those -o lines to the `smtpd pass` entry",
            )
    filtered = [x.source for x in routes if x.listener != "milter"]
    for route in routes:
        if route.way_back and route.way_back in filtered:
            name = route.way_back.name
            yield problem(
                f"a loop: {route.listener} relays to Postfix's {name}, which filters through spamd again",
                f"Add `-o content_filter= -o smtpd_proxy_filter=` to {name} in master.cf",
            )


def _check_coverage(
    settings: Settings, postfix: Postconf, feeders: dict[str, list[Daemon]]
) -> Iterator[Finding]:
    fed = [daemon for daemons in feeders.values() for daemon in daemons]
    for daemon in postfix.daemons:
        if feeders.get("outbound") and daemon not in fed and _is_for_logins(daemon):
            yield warning(
                f"reports that users send through Postfix's {daemon.name} never reach spamd",
                f"Give it the same -o lines as submission, {AS_PRINTED}",
            )
    size = postfix.main.get("message_size_limit", "")
    if size.isdecimal() and not 0 < int(size) <= settings.limits.message_size and feeders.get("inbound"):
        yield warning(
            "Postfix takes larger mail than spamd, which refuses it",
            "Raise limits.message_size above message_size_limit",
        )


def _is_for_logins(daemon: Daemon) -> bool:
    has_logins = daemon.command == "smtpd" and daemon.parameters.get("smtpd_sasl_auth_enable") == "yes"
    rules = [daemon.words(name) for name in RESTRICTIONS]
    return has_logins and any("permit_sasl_authenticated" in x and demands_login(x) for x in rules)


def demands_login(restrictions: list[str]) -> bool:
    """It ends in a refusal, and lets nobody through before that but our own users and hosts."""
    # Only a client who has logged in can match check_sasl_access and its table.
    kept = (
        rule
        for before, rule, after in zip(
            ["", *restrictions], restrictions, [*restrictions[1:], ""], strict=False
        )
        if "check_sasl_access" not in (before, rule)
        and not any(map(is_unlisted_table, (rule, after) if rule == "check_recipient_access" else (rule,)))
        and rule != "permit_mynetworks"
        and not rule.startswith(("reject_", "defer_unauth_"))
    )
    rules = list(dict.fromkeys(kept))
    return rules[:2] in (
        ["permit_sasl_authenticated", "reject"],
        ["permit_sasl_authenticated", "defer"],
    ) or rules[:1] == ["reject"]


def _check_submission(daemon: Daemon) -> Iterator[Finding]:
    if daemon.command != "smtpd":
        return
    if not any(demands_login(daemon.words(name)) for name in RESTRICTIONS):
        yield problem(
            f"strangers can teach: Postfix's {daemon.name} feeds the outbound listener without a login",
            "If it takes mail from outside, point its filter at the inbound listener. If it is for users "
            "only, add `-o smtpd_relay_restrictions=permit_sasl_authenticated,reject`",
        )
    in_received = daemon.parameters.get("smtpd_sasl_authenticated_header") == "yes"
    is_hidden = daemon.parameters.get("smtpd_hide_client_session") == "yes"
    is_noted = any(LOGIN_FIELD in rule for name in RESTRICTIONS for rule in daemon.words(name))
    if not is_noted and (is_hidden or not in_received):
        cause = "hides the client session from spamd" if is_hidden else "does not tell spamd who logged in"
        yield (problem if is_hidden else warning)(
            f"Postfix's {daemon.name} {cause}, so its users can report in each other's name",
            f"Give it the -o lines of submission, {AS_PRINTED}",
        )
