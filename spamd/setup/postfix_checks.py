"""Whether Postfix sends the right mail to each listener, and takes it back without a loop."""

import contextlib
import itertools
import re
import socket
from collections.abc import Iterator

from spamd.config.addresses import Endpoint, parse_listen, parse_relay
from spamd.config.listeners import Proxy
from spamd.config.settings import Settings
from spamd.service.users import own_domains
from spamd.setup.finding import Finding, ok, problem, warning
from spamd.setup.port_checks import same_place
from spamd.setup.postconf import Daemon, Postconf, words

_GUIDE = "as in the lines that `spamd init` prints"
_RESTRICTIONS = [
    f"smtpd_{stage}_restrictions" for stage in ("client", "helo", "sender", "relay", "recipient")
]
_MAILBOX_TABLES = ("virtual_alias_maps", "virtual_mailbox_maps", "relay_recipient_maps")


def check_postfix(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    feeders = {
        name: _feeders(postfix, parse_listen(x.listen or "")) for name, x in settings.listeners.items()
    }
    found = [*_check_wiring(settings, postfix, feeders), *_check_mailboxes(settings, postfix)]
    for daemon in feeders.get("outbound", []):
        found += _check_submission(daemon)
        found += _check_feedback_is_accepted(settings, postfix, daemon)
    yield from found or [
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
    proxies = {name: x for name, x in settings.listeners.items() if isinstance(x, Proxy)}
    is_behind_queue = settings.inbound.protocol == "lmtp"  # then a transport leads to us, not a filter
    for name in (*proxies, "milter"):
        if feeders.get(name) == [] and not (name == "inbound" and is_behind_queue):
            yield warning(f"Postfix sends no mail to {name}", f"Add a filter to master.cf, {_GUIDE}")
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
            f"Add `-o smtpd_relay_restrictions=permit_sasl_authenticated,reject` to {daemon.name}",
        )
    if daemon.parameters.get("smtpd_sasl_authenticated_header") != "yes":
        yield warning(
            f"users of Postfix's {daemon.name} can report in each other's name",
            f"Add `-o smtpd_sasl_authenticated_header=yes` to {daemon.name} in master.cf",
        )


def _addresses(settings: Settings, postfix: Postconf) -> list[str]:
    domains = own_domains(settings) or postfix.domains()
    return list(
        dict.fromkeys(
            x if "@" in x else f"{x}@{domain}" for x in settings.feedback_names for domain in domains[:10]
        )
    )


def _mailbox_of(address: str, postfix: Postconf) -> str | None:
    local, _, domain = address.partition("@")
    tables = [table for name in _MAILBOX_TABLES for table in words(postfix.main.get(name, ""))]
    is_local = domain in words(postfix.main.get("mydestination", "").lower())
    local_tables = words(postfix.main.get("local_recipient_maps", "")) if is_local else []
    return postfix.lookup(address, *tables) or postfix.lookup(local, *local_tables)


def _check_mailboxes(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    for address in _addresses(settings, postfix):
        if _mailbox_of(address, postfix):
            yield warning(
                f"{address} is a real mailbox or alias, which would no longer get your users' mail",
                "Remove it from Postfix, or choose other addresses under feedback in the settings",
            )


def _check_feedback_is_accepted(settings: Settings, postfix: Postconf, daemon: Daemon) -> Iterator[Finding]:
    rules = daemon.words("smtpd_recipient_restrictions")
    always = daemon.parameters.get("smtpd_reject_unlisted_recipient") == "yes"
    if daemon.command != "smtpd" or not (always or "reject_unlisted_recipient" in rules):
        return
    earlier = [] if always else rules[: rules.index("reject_unlisted_recipient")]
    tables = [table for rule, table in itertools.pairwise(earlier) if rule == "check_recipient_access"]

    def is_accepted(address: str) -> bool:
        access = postfix.lookup(address, *tables) or postfix.lookup(address.partition("@")[0] + "@", *tables)
        return (
            (access or "").upper() == "OK"
            or "permit_sasl_authenticated" in earlier
            or bool(_mailbox_of(address, postfix))
        )

    if refused := [address for address in _addresses(settings, postfix) if not is_accepted(address)]:
        yield problem(
            f"Postfix's {daemon.name} refuses {', '.join(refused[:4])} as unknown",
            f"Turn smtpd_reject_unlisted_recipient off and list them in check_recipient_access, {_GUIDE}",
        )
