"""One door on loopback, on a thread of its own, so that blocking clients and real programs can call it."""

import asyncio
import socket
import threading

import uvloop

from spamd.doors.listening.gate import Gate


class OpenDoor:
    """`with OpenDoor(MilterDoor, site.service) as door:`. With `path` it listens on a Unix socket."""

    def __init__(self, kind, service, path=None, **options):
        self.gate = Gate(service.settings)
        self._door = kind(service, self.gate, **options)
        family, address = (socket.AF_UNIX, str(path)) if path else (socket.AF_INET, ("127.0.0.1", 0))
        self._socket = socket.create_server(address, family=family)
        self.port = None if path else self._socket.getsockname()[1]
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._door.start(self._socket), self._loop).result()
        return self

    def begin_stop(self):
        return asyncio.run_coroutine_threadsafe(self._door.stop(), self._loop)

    def __exit__(self, *_):
        self.begin_stop().result(120)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        assert self.gate.buffered == self.gate.connections == 0

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)
