"""Whether our listeners answer, and our next hops do. No mail is sent."""

import ipaddress
import os
import socket
from collections.abc import Iterator
from pathlib import Path

from spamd.config.addresses import Endpoint, parse_listen, parse_relay
from spamd.config.listeners import Listener, ProxySettings
from spamd.config.settings import Settings
from spamd.setup.finding import Finding, ok, problem, warning

TIMEOUT = 5.0
_LOCAL = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::", "")


def same_place(one: Endpoint, other: Endpoint) -> bool:
    if one.path or other.path:
        return one.path == other.path
    return one.port == other.port and (one.host == other.host or {one.host, other.host} <= set(_LOCAL))


def check_ports(settings: Settings) -> Iterator[Finding]:
    if not settings.listeners:
        yield problem("every listener is off", "Set inbound.listen, milter.listen or spamc.listen")
    for name, listener in settings.listeners.items():
        yield _check_listener(name, listener)
        if isinstance(listener, ProxySettings):
            yield _check_next_hop(name, listener, settings)
        teaches = name in ("outbound", "milter", "local") or (name == "spamc" and settings.spamc.tell)
        if teaches:
            yield from _check_exposure(name, listener, settings)


def _greeting(place: Endpoint, speaks_first: bool) -> str:
    """Raises OSError if nothing is there."""
    if place.path:
        link = socket.socket(socket.AF_UNIX)
        link.settimeout(TIMEOUT)
    else:
        link = socket.create_connection(
            ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(place.host, place.host), place.port), TIMEOUT
        )
    with link:
        if place.path:
            link.connect(place.path)
        if not speaks_first:
            return ""
        greeting = link.recv(512).decode(errors="replace").strip()
        if greeting.startswith("220"):
            link.sendall(b"QUIT\r\n")
        return greeting


def _check_listener(name: str, listener: Listener) -> Finding:
    place, is_proxy = parse_listen(listener.listen or ""), isinstance(listener, ProxySettings)
    try:
        greeting = _greeting(place, is_proxy)
    except OSError as error:
        fix = "Start the daemon with `systemctl start spamd-filter`, or reload it after a change of settings"
        return problem(f"{name}: nothing answers on {place} ({error.strerror or error})", fix)
    if is_proxy and not greeting.endswith("MTP spamd"):
        return problem(
            f'{name}: {place} greets with "{greeting[:80]}"',
            f"Stop the program that has this address, or change {name}.listen",
        )
    return ok(f"{name} listens on {place}")


def _check_next_hop(name: str, proxy: ProxySettings, settings: Settings) -> Finding:
    scheme, place = parse_relay(proxy.relay)
    if scheme == "maildir":
        nearest = next(x for x in (Path(place.path), *Path(place.path).parents) if os.path.exists(x))
        if nearest.is_dir() and os.access(nearest, os.W_OK):
            return ok(f"{name} delivers to the Maildir {place}")
        return problem(
            f"{name}: cannot write to {nearest}", f"Give it to the daemon's user, or change {name}.relay"
        )
    if any(same_place(place, parse_listen(x.listen or "")) for x in settings.listeners.values()):
        return problem(
            f"{name}.relay leads back to spamd: a loop", f"Point {name}.relay at the MTA's re-injection port"
        )
    fix = f"Add the lines that `spamd init` prints to the MTA and reload it, or change {name}.relay"
    try:
        greeting = _greeting(place, speaks_first=True)
    except OSError as error:
        return problem(f"{name}: the next hop {place} does not answer ({error.strerror or error})", fix)
    if not greeting.startswith("220"):
        return problem(f'{name}: the next hop {place} greets with "{greeting[:80]}"', fix)
    return ok(f"{name} reaches its next hop {place}")


def _check_exposure(name: str, listener: Listener, settings: Settings) -> Iterator[Finding]:
    """Whoever reaches this listener can report as any user, and through the outbound one send mail."""
    place = parse_listen(listener.listen or "")
    if place.path and int(listener.socket_mode, 8) & 0o002:
        yield problem(f"{name}: every local user can write to {place}", f'Set {name}.socket_mode to "0660"')
    is_vouched = (
        isinstance(listener, ProxySettings) and listener.tls is not None and listener.tls.ca is not None
    )
    if place.path or is_vouched or place.host in ("localhost", "::1") or place.host.startswith("127."):
        return
    for network in (ipaddress.ip_network(x, strict=False) for x in settings.networks):
        if not network.is_loopback and network.num_addresses > 1:
            level = warning if network.is_private and network.prefixlen else problem
            text = f"{name}: any host in {network} can report as any user"
            yield level(text, "List only the MTA's own addresses in networks")
