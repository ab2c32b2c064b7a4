"""Which of Postfix's services hand mail to which of our listeners, and which take it back."""

import contextlib
import os
import re
import socket
from collections.abc import Iterator
from dataclasses import dataclass

from spamd.config.addresses import Endpoint, parse_listen, parse_relay
from spamd.config.listeners import ProxySettings
from spamd.config.postfix_tools import words
from spamd.config.settings import Settings
from spamd.setup.checks.port_checks import same_place
from spamd.setup.postconf import Daemon, Postconf

_HOOKS = {
    "smtpd": ("content_filter", "smtpd_proxy_filter", "smtpd_milters"),
    "pickup": ("content_filter",),
    "cleanup": ("non_smtpd_milters",),
    "trivial-rewrite": ("virtual_transport", "local_transport", "relay_transport"),
    "local": ("mailbox_transport",),
}


@dataclass(frozen=True, slots=True)
class Route:
    listener: str  # its name in the settings
    source: Daemon
    hook: str  # the parameter that names the listener
    target: str  # as it is written there
    caller: Daemon | None  # who opens the connection; None if master.cf lacks the transport
    way_back: Daemon | None
    is_reachable: bool


def find_routes(settings: Settings, postfix: Postconf) -> list[Route]:
    transports = {x.name: x for x in postfix.daemons if x.kind == "unix"}
    servers = [(place_of(x.name), x) for x in postfix.daemons if (x.kind, x.command) == ("inet", "smtpd")]
    routes = []
    for source, hook, target in _targets(postfix):
        is_direct = "smtpd_" in hook
        caller = source if is_direct else transports.get(target.partition(":")[0])
        written = place_of(target)
        meant, reached = (_resolved(written, root, postfix) for root in ("", caller.root if caller else ""))
        for name, listener in settings.listeners.items():
            ours = _resolved(parse_listen(listener.listen or ""), "", postfix)
            if not (_is_same(ours, reached) or _is_same(ours, meant)):
                continue
            next_hop = parse_relay(listener.relay)[1] if isinstance(listener, ProxySettings) else Endpoint()
            way_back = next((x for place, x in servers if same_place(place, next_hop)), None)
            routes.append(Route(name, source, hook, target, caller, way_back, _is_same(ours, reached)))
    return routes


def _targets(postfix: Postconf) -> Iterator[tuple[Daemon, str, str]]:
    for daemon in postfix.daemons:
        for hook in _HOOKS.get(daemon.command, ()):
            if "milters" not in hook or not daemon.skips("milters"):
                # A milter may be written as { inet:host:port, default_action=accept }.
                yield from (
                    (daemon, hook, x) for word in daemon.words(hook) for x in words(word.strip("{}"))[:1]
                )


def place_of(text: str) -> Endpoint:
    """Of a filter, a milter or an inet service: spamd:[host]:25, inet:host:25, unix:/path or smtp."""
    if path := re.search(r"(?:^|:)(?:unix:|local:|(?=/))(\S+)", text):
        return Endpoint(path=path[1])
    rest, _, port = text.rpartition(":")
    host = rest[rest.index("[") + 1 :].rstrip("]") if "[" in rest else rest.rpartition(":")[2]
    with contextlib.suppress(OSError):
        return Endpoint(host, int(port) if port.isdecimal() else socket.getservbyname(port))
    return Endpoint(path=text)


def _resolved(place: Endpoint, root: str, postfix: Postconf) -> Endpoint:
    """As a service with this root folder finds it. All of them work in the queue directory."""
    if not place.path:
        return place
    folder = root if place.path.startswith("/") else postfix.main["queue_directory"]
    return Endpoint(path=os.path.realpath(f"{folder}/{place.path}"))


def _is_same(one: Endpoint, other: Endpoint) -> bool:
    with contextlib.suppress(OSError):  # a folder may be mounted into the chroot
        return os.path.samefile(one.path, other.path)
    return same_place(one, other)
