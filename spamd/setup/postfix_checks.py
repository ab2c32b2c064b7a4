"""Whether Postfix sends the right mail to each listener, and takes it back without a loop."""

import contextlib
import re
import socket
from collections.abc import Iterator

from spamd.config.addresses import Endpoint, parse_listen, parse_relay
from spamd.config.listeners import ProxySettings
from spamd.config.settings import Settings
from spamd.setup.address_checks import (
    check_aliases,
    check_domains,
    check_feedback_is_accepted,
    check_mailboxes,
)
from spamd.setup.finding import AS_PRINTED, Finding, ok, problem, warning
from spamd.setup.port_checks import same_place
from spamd.setup.postconf import Daemon, Postconf

_RESTRICTIONS = [
    f"smtpd_{stage}_restrictions" for stage in ("client", "helo", "sender", "relay", "recipient")
]


def check_postfix(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    feeders = {
        name: _feeders(postfix, parse_listen(x.listen or "")) for name, x in settings.listeners.items()
    }
    found = [*_check_wiring(settings, postfix, feeders), *check_mailboxes(settings, postfix)]
    found += [*_check_coverage(settings, postfix, feeders), *check_domains(settings, postfix)]
    found += check_aliases(settings, postfix, feeders.get("inbound", []) + feeders.get("milter", []))
    for daemon in feeders.get("outbound", []):
        found += _check_submission(daemon)
        found += check_feedback_is_accepted(settings, postfix, daemon)
    yield from dict.fromkeys(found) or [
        ok("Postfix hands the right mail to each listener, and takes it back without a loop")
    ]


def _place(text: str) -> Endpoint:
    """Of a filter, a milter or an inet service: spamd:[host]:25, inet:host:25, unix:/path or smtp."""
    if path := re.search(r"(?:^|:)(/\S+)", text):
        return Endpoint(path=path[1])
    rest, _, port = text.rpartition(":")
    host = rest[rest.index("[") + 1 :].rstrip("]") if "[" in rest else rest.rpartition(":")[2]
    with contextlib.suppress(OSError):
        return Endpoint(host, int(port) if port.isdecimal() else socket.getservbyname(port))
    return Endpoint(path=text)


def _feeders(postfix: Postconf, listener: Endpoint) -> list[Daemon]:
    """The services that hand their mail to a listener."""
    hooks = {
        "smtpd": ("content_filter", "smtpd_proxy_filter", "smtpd_milters"),
        "pickup": ("content_filter",),
    }
    return [
        daemon
        for daemon in postfix.daemons
        if any(
            same_place(_place(x), listener)
            for hook in hooks.get(daemon.command, ())
            for x in daemon.words(hook)
        )
    ]


def _check_wiring(
    settings: Settings, postfix: Postconf, feeders: dict[str, list[Daemon]]
) -> Iterator[Finding]:
    proxies = {name: x for name, x in settings.listeners.items() if isinstance(x, ProxySettings)}
    is_behind_queue = settings.inbound.protocol == "lmtp"  # then a transport leads to us, not a filter
    for name in (*proxies, "milter"):
        if feeders.get(name) == [] and not (name == "inbound" and is_behind_queue):
            yield warning(f"Postfix sends no mail to {name}", f"Add a filter to master.cf, {AS_PRINTED}")
    for name, proxy in proxies.items():
        next_hop = parse_relay(proxy.relay)[1]
        for daemon in (x for proxy_name in proxies for x in feeders[proxy_name]):
            if daemon.kind == "inet" and same_place(_place(daemon.name), next_hop):
                yield problem(
                    f"a loop: {name} relays to Postfix's {daemon.name}, which filters through spamd again",
                    f"Add `-o content_filter= -o smtpd_proxy_filter=` to {daemon.name} in master.cf",
                )
    queued = [x.name for x in feeders.get("inbound", []) if not x.words("smtpd_proxy_filter")]
    if queued and settings.inbound.before_queue:
        yield problem(
            f"Postfix's {queued[0]} filters after the queue, where refused mail bounces to a forged sender",
            "Set inbound.before_queue to false",
        )


def _check_coverage(
    settings: Settings, postfix: Postconf, feeders: dict[str, list[Daemon]]
) -> Iterator[Finding]:
    fed = [daemon for daemons in feeders.values() for daemon in daemons]
    transports = {daemon.name for daemon in postfix.daemons if daemon.kind == "unix"}
    for name in {word.partition(":")[0] for x in fed for word in x.words("content_filter")} - transports:
        yield problem(
            f"master.cf has no transport {name}, so mail waits in the queue", f"Add it, {AS_PRINTED}"
        )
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
    rules = [daemon.words(name) for name in _RESTRICTIONS]
    return has_logins and any("permit_sasl_authenticated" in x and _demands_login(x) for x in rules)


def _demands_login(restrictions: list[str]) -> bool:
    """It ends in a refusal, and lets nobody through before that but our own users and hosts."""
    rules = [x for x in restrictions if x != "permit_mynetworks" and not x.startswith("reject_")]
    return rules[:2] in (
        ["permit_sasl_authenticated", "reject"],
        ["permit_sasl_authenticated", "defer"],
    ) or rules[:1] == ["reject"]


def _check_submission(daemon: Daemon) -> Iterator[Finding]:
    if daemon.command != "smtpd":
        return
    if not any(_demands_login(daemon.words(name)) for name in _RESTRICTIONS):
        yield problem(
            f"strangers can teach: Postfix's {daemon.name} feeds the outbound listener without a login",
            "If it takes mail from outside, point its filter at the inbound listener. If it is for users "
            "only, add `-o smtpd_relay_restrictions=permit_sasl_authenticated,reject`",
        )
    if daemon.parameters.get("smtpd_sasl_authenticated_header") != "yes":
        yield warning(
            f"users of Postfix's {daemon.name} can report in each other's name",
            f"Add `-o smtpd_sasl_authenticated_header=yes` to {daemon.name} in master.cf",
        )
