"""Whether mail gets to spamd and back whole, with each of Postfix's steps taken once and in order."""

import re
from collections.abc import Iterator, Mapping

from spamd.config.settings import Settings
from spamd.setup.finding import AS_PRINTED, Finding, problem, warning
from spamd.setup.master_cf import TRANSPORT_OPTIONS, WAY_BACK_OPTIONS
from spamd.setup.postconf import Daemon, Postconf
from spamd.setup.routes import Route

_REWRITING = ("canonical_maps", "sender_canonical_maps", "recipient_canonical_maps", "masquerade_domains")
# Where spamd is on another host, the site chooses these. The last two make a loop, which is checked apart.
_OPEN_TO_CHOICE = re.compile(r"mynetworks|.*_xforward_hosts|smtpd_relay_.*|content_filter|smtpd_proxy_filter")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def check_route(settings: Settings, postfix: Postconf, route: Route) -> Iterator[Finding]:
    if route.caller is None:
        name = route.target.partition(":")[0]
        yield problem(
            f"master.cf has no transport {name}, so mail waits in the queue", f"Add it, {AS_PRINTED}"
        )
        return
    if not route.is_reachable:
        yield problem(
            f"Postfix's {route.caller.name} runs in a chroot, so it cannot reach {route.target}",
            f"Write n in the fifth column of its master.cf entry, or keep the socket in {route.caller.root}",
        )
    if route.hook == "smtpd_milters" and route.source.words("smtpd_proxy_filter"):
        yield problem(
            f"Postfix's {route.source.name} has smtpd_proxy_filter, so its milters see no message",
            "Use spamd either as a milter or as a filter",
        )
    if route.caller.command == "smtp":
        yield from _check_inherited(postfix, route.caller, TRANSPORT_OPTIONS)
    if route.listener in ("inbound", "outbound"):
        yield from _check_patience(settings, route, route.caller)
    if route.listener == "inbound" and route.caller.command == "smtp":
        yield from _check_recipient_limit(settings, postfix, route.caller)
    if route.way_back and route.hook in ("content_filter", "smtpd_proxy_filter"):
        yield from _check_inherited(postfix, route.way_back, WAY_BACK_OPTIONS)
        yield from _check_steps(postfix, route, route.way_back)


def _check_inherited(postfix: Postconf, daemon: Daemon, wanted: Mapping[str, str]) -> Iterator[Finding]:
    """What main.cf sets for other mail, and the entry does not set for itself."""
    harmful = [
        name
        for name, value in wanted.items()
        if name not in daemon.own
        and not _OPEN_TO_CHOICE.fullmatch(name)
        and postfix.main.get(name) != value
        and (postfix.is_changed(name) or (name == "smtp_bind_address" and _is_bound_to_interface(postfix)))
    ]
    if harmful:
        yield problem(
            f"Postfix's {daemon.name} inherits {', '.join(harmful)} from main.cf, which can delay, change, "
            "bounce or divert mail that passes spamd",
            f"Add `{' '.join(f'-o {name}={wanted[name]}' for name in harmful)}` to it in master.cf",
        )


def _is_bound_to_interface(postfix: Postconf) -> bool:
    """A single address in inet_interfaces is also the one that Postfix connects from."""
    addresses = re.findall(r"\b\d+(?:\.\d+){3}\b", postfix.main["inet_interfaces"])
    return len(addresses) == 1 and not addresses[0].startswith("127.")


def _check_patience(settings: Settings, route: Route, caller: Daemon) -> Iterator[Finding]:
    """Whoever gives up on a next hop that then accepts the message gets it delivered twice."""
    is_live = route.hook == "smtpd_proxy_filter"
    if route.listener == "inbound" and is_live != settings.inbound.before_queue:
        name = route.source.name
        yield (
            warning(f"Postfix's {name} filters before the queue", "Set inbound.before_queue to true")
            if is_live
            else problem(
                f"Postfix's {name} filters after the queue, where refused mail bounces to a forged sender",
                "Set inbound.before_queue to false",
            )
        )
    parameter = "smtpd_proxy_timeout" if is_live else f"{caller.command}_data_done_timeout"
    timeout = re.fullmatch(r"(\d+)([smhdw]?)", caller.parameters.get(parameter, ""))
    ours = settings.limits.relay_seconds
    if timeout and ours and not (theirs := int(timeout[1]) * _SECONDS[timeout[2] or "s"]) / 2 < ours < theirs:
        yield warning(
            f"spamd waits {ours:g} s for its next hop and Postfix's {caller.name} {theirs} s for spamd, "
            "so a slow next hop causes duplicates",
            "Remove limits.relay_seconds from the settings",
        )


def _check_recipient_limit(settings: Settings, postfix: Postconf, transport: Daemon) -> Iterator[Finding]:
    limit = f"{transport.name}_destination_recipient_limit"
    if settings.inbound.relay.startswith("lmtp:") and postfix.main.get(limit) != "1":
        yield warning(
            "inbound.relay speaks LMTP, so each recipient but the first waits for Postfix's next try",
            f"Set `{limit} = 1` in main.cf",
        )


def _check_steps(postfix: Postconf, route: Route, back: Daemon) -> Iterator[Finding]:
    front, is_queued = route.source, route.hook == "content_filter"
    maps_first, maps_last = (
        is_queued and not front.skips("address_mappings"),
        not back.skips("address_mappings"),
    )
    both = f"Postfix's {front.name} and {back.name}"
    fix = f"Set receive_override_options on both, {AS_PRINTED}"
    if not maps_first and not maps_last:
        yield problem(f"neither of {both} expands virtual aliases, so mail to them bounces", fix)
    elif maps_first and maps_last and any(map(front.words, ("virtual_alias_maps", "always_bcc"))):
        yield warning(f"both {both} expand virtual aliases, so some mail arrives twice", fix)
    milters = front.words("non_smtpd_milters" if front.command == "pickup" else "smtpd_milters")
    signs_first = route.listener == "outbound" and is_queued and milters and not front.skips("milters")
    if signs_first and not maps_first and any(map(front.words, _REWRITING)):
        yield problem(f"{both} rewrite addresses after the milters, which breaks a DKIM signature", fix)
    cleanup = front.parameters["cleanup_service_name"]
    if not is_queued and cleanup != back.parameters["cleanup_service_name"]:
        yield problem(
            f"before the queue Postfix's {front.name} does not use {cleanup}, whose header_checks are lost",
            f"Add `-o cleanup_service_name={cleanup}` to {back.name} in master.cf",
        )
