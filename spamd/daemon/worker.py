"""A worker process: the doors on one event loop, and a thread that talks to the database."""

import asyncio
import contextlib
import signal
import socket
import threading
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import uvloop

from spamd.daemon.children import Tether
from spamd.daemon.outage import Outage
from spamd.doors.listening.gate import Gate
from spamd.doors.smtp.door import SmtpDoor
from spamd.doors.smtp.proxy import Proxy
from spamd.doors.web.vitals import Vitals
from spamd.service.scan.journal import FLUSH_SECONDS
from spamd.service.service import Service

BEAT_SECONDS = 1.0
_FIRST_SYNC_SECONDS = 2.0
_WORKING_SHARE = 0.02  # of a core, which a thread that only waits stays below
_LAST_SYNC_SECONDS = 15.0


class Serving(Protocol):
    async def start(self, sock: socket.socket) -> None: ...

    async def stop(self) -> None: ...


def _door(
    name: str, service: Service, gate: Gate, closing: contextlib.AsyncExitStack, vitals: Callable[[], Vitals]
) -> Serving:
    """Doors that are off are never imported."""
    settings = service.settings
    if name == "milter":
        from spamd.doors.milter.door import MilterDoor

        way_out = Proxy(settings.outbound, service, gate)  # a milter cannot send mail itself
        closing.push_async_callback(way_out.close)
        return MilterDoor(service, gate, way_out.acknowledge)
    if name in ("spamc", "local"):
        from spamd.doors.spamc.door import SpamcDoor

        return SpamcDoor(service, gate, tell=name == "local" or settings.spamc.tell)
    if name == "web":
        from spamd.doors.web.door import WebDoor

        return WebDoor(service, gate, vitals)
    return SmtpDoor(settings.inbound if name == "inbound" else settings.outbound, service, gate)


class _Syncing(threading.Thread):
    def __init__(self, service: Service, link: Tether) -> None:
        super().__init__(daemon=True)
        self._service, self._link = service, link
        self.has_tried, self.stopping = threading.Event(), threading.Event()

    def await_first(self, seconds: float) -> None:
        """Waits while lists, overrides and contacts are being loaded, but not for a silent database."""
        spent = time.process_time()
        while not self.has_tried.wait(seconds) and time.process_time() - spent > _WORKING_SHARE * seconds:
            spent = time.process_time()
            self._link.beat()

    def run(self) -> None:
        outage = Outage("use the database", self._service.counters)
        is_last = False
        while True:
            with outage.survived():
                self._service.sync()
                if is_last:
                    self._service.leave()
            self._link.has_fault = outage.is_on
            self.has_tried.set()
            if is_last:
                return
            is_last = self.stopping.wait(FLUSH_SECONDS)


def serve(
    service: Service, sockets: Mapping[str, socket.socket], link: Tether, vitals: Callable[[], Vitals]
) -> None:
    syncing = _Syncing(service, link)
    syncing.start()
    syncing.await_first(_FIRST_SYNC_SECONDS)
    uvloop.run(_serve(service, sockets, link, vitals))
    syncing.stopping.set()
    syncing.join(_LAST_SYNC_SECONDS)


async def _serve(
    service: Service, sockets: Mapping[str, socket.socket], link: Tether, vitals: Callable[[], Vitals]
) -> None:
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    gate, closing = Gate(service.settings), contextlib.AsyncExitStack()
    doors = {name: _door(name, service, gate, closing, vitals) for name in sockets}
    for name, door in doors.items():
        await door.start(sockets[name])
    beating = asyncio.create_task(_beat(link))
    link.ready()
    await stopping.wait()
    await asyncio.gather(*(door.stop() for door in doors.values()))
    await closing.aclose()
    beating.cancel()


async def _beat(link: Tether) -> None:
    while True:
        link.beat()
        await asyncio.sleep(BEAT_SECONDS)
