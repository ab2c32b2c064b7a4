"""The listening sockets. The supervisor holds them, so they stay open while workers come and go."""

import contextlib
import errno
import logging
import os
import shutil
import socket
import stat
import sys
from pathlib import Path

from spamd.config.addresses import Endpoint, parse_listen
from spamd.config.listeners import Listener
from spamd.config.settings import Settings
from spamd.daemon.systemd import passed_sockets
from spamd.failures import BadSettings, TemporaryFailure

log = logging.getLogger(__name__)

BACKLOG = 2048
IP_FREEBIND = 15  # Linux, ip(7); it serves IPv6 sockets too


class Sockets:
    def __init__(self) -> None:
        self._passed = passed_sockets()
        self._bound: dict[Endpoint, socket.socket] = {}

    def open(self, settings: Settings) -> dict[str, socket.socket]:
        """By the listener's name. Sockets that are open already, ours or systemd's, are used again."""
        opened = {}
        for name, listener in settings.listeners.items():
            endpoint = parse_listen(listener.listen or "")
            try:
                opened[name] = self._from_systemd(endpoint) or self._own(endpoint, listener)
            except (OSError, LookupError) as error:
                cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
                # A name may resolve once the network is up, so systemd has to try again.
                kind = TemporaryFailure if isinstance(error, socket.gaierror) else BadSettings
                raise kind(f'cannot listen on {endpoint}: {cause}. Check "{name}" in the settings') from None
        for unused in set(self._passed) - set(opened.values()):
            log.warning(
                "systemd passed a socket at %s, but no listener has that address", unused.getsockname()
            )
        return opened

    def _from_systemd(self, endpoint: Endpoint) -> socket.socket | None:
        if endpoint.path:
            return next((x for x in self._passed if x.getsockname() == endpoint.path), None)
        return next((x for x in self._passed if x.getsockname()[:2] == _resolve(endpoint)[1][:2]), None)

    def _own(self, endpoint: Endpoint, listener: Listener) -> socket.socket:
        if endpoint not in self._bound:
            self._bound[endpoint] = _bind_unix(endpoint.path) if endpoint.path else _bind_tcp(endpoint)
        if endpoint.path:
            if listener.socket_group:
                shutil.chown(endpoint.path, group=listener.socket_group)
            os.chmod(endpoint.path, int(listener.socket_mode, 8))
        return self._bound[endpoint]

    def keep_only(self, wanted: list[socket.socket]) -> None:
        for endpoint in [x for x, bound in self._bound.items() if bound not in wanted]:
            self._bound.pop(endpoint).close()
            if endpoint.path:
                Path(endpoint.path).unlink(missing_ok=True)

    def close_in_child(self, wanted: list[socket.socket]) -> None:
        for inherited in {*self._passed, *self._bound.values()} - set(wanted):
            inherited.close()


def _resolve(endpoint: Endpoint) -> tuple[socket.AddressFamily, tuple[object, ...]]:
    """IPv4 first, so that "localhost" means what an MTA's configuration usually means by it."""
    found = socket.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _bind_tcp(endpoint: Endpoint) -> socket.socket:
    """An address that is not up yet, as at boot, is bound all the same and answers once it is."""
    family, address = _resolve(endpoint)
    try:
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno != errno.EADDRNOTAVAIL or sys.platform != "linux":
            raise
    log.warning("no interface has the address of %s yet. It will answer as soon as one does", endpoint)
    with socket.socket(family) as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.setsockopt(socket.IPPROTO_IP, IP_FREEBIND, 1)
        sock.bind(address)
        sock.listen(BACKLOG)
        return sock.dup()


def _bind_unix(path: str) -> socket.socket:
    with contextlib.suppress(FileNotFoundError), socket.socket(socket.AF_UNIX) as probe:
        if stat.S_ISSOCK(os.stat(path).st_mode) and probe.connect_ex(path):
            os.unlink(path)  # left by a daemon that was killed
    before = os.umask(0o177)  # nobody may connect before it has its permissions
    try:
        return socket.create_server(path, family=socket.AF_UNIX, backlog=BACKLOG)
    finally:
        os.umask(before)
