"""What every door does: accept, admit, serve each client in a task, and stop gracefully."""

import abc
import asyncio
import logging
import socket

from spamd.doors.listening.client import Client
from spamd.doors.listening.gate import Dismissal, Gate
from spamd.doors.listening.scanner import Scanner
from spamd.failures import describe_fault
from spamd.service.service import Service

log = logging.getLogger(__name__)
STOP_SECONDS = 30.0  # for a client to finish sending, once we are stopping
COMPLAINT_SECONDS = 10.0  # between log lines about clients turned away


def log_fault(error: Exception) -> None:
    log.error("internal error: %s", describe_fault(error))


class Door(abc.ABC):
    """A client's task is never cancelled, so no relay or commit is cut in half."""

    def __init__(self, service: Service, gate: Gate) -> None:
        self.gate = gate
        self._server: asyncio.AbstractServer | None = None
        self._clients: dict[Client, asyncio.Task[None]] = {}
        self.scanner = Scanner(service, self._clients, gate.verifier)
        self._stopping = False
        self._next_complaint = 0.0

    @abc.abstractmethod
    async def serve(self, client: Client) -> None:
        """Hold the conversation. TimeoutError and ConnectionError may simply escape."""

    @abc.abstractmethod
    def farewell(self, reason: Dismissal) -> bytes:
        """The protocol's last words to a client that we send away, if it has any."""

    async def start(self, sock: socket.socket) -> None:
        """Take over a listening socket, which other processes may share."""
        if sock.family != socket.AF_UNIX:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted sockets inherit it
        # Not create_unix_server, which unlinks the path on close though others still listen there.
        self._server = await asyncio.get_running_loop().create_server(
            lambda: Client(self.gate, self._admit), sock=sock, backlog=socket.SOMAXCONN
        )

    async def stop(self) -> None:
        """Stop accepting, close idle connections, and let open transactions finish."""
        self._stopping = True
        if self._server:
            self._server.close()
        for client in self._clients:
            client.dismiss(STOP_SECONDS)
        # On accepting a connection uvloop queues its announcement, so after one turn none is unannounced.
        await asyncio.sleep(0)
        while self._clients:
            await asyncio.wait(self._clients.values())

    def _admit(self, client: Client) -> None:
        host = client.host
        if host is None and client.transport.get_extra_info("socket").family != socket.AF_UNIX:
            client.close()  # reset before we could see who it was
        elif reason := self.gate.admit(host):
            self._turn_away(client, reason)
        else:
            self._clients[client] = client.loop.create_task(self._attend(client))
            if self._stopping:
                client.dismiss(STOP_SECONDS)

    def _turn_away(self, client: Client, reason: Dismissal) -> None:
        if client.loop.time() >= self._next_complaint:
            self._next_complaint = client.loop.time() + COMPLAINT_SECONDS
            log.warning("turned away %s: %s", client.host or "a local client", reason.value)
        client.write(self.farewell(reason))
        client.close()

    async def _attend(self, client: Client) -> None:
        try:
            client.expect()
            await self.serve(client)
            if client.congested:
                await client.drain()
        except TimeoutError:
            client.write(self.farewell(Dismissal.STOPPING if self._stopping else Dismissal.SILENT))
        except ConnectionError:
            pass
        except Exception as error:
            log_fault(error)
            client.write(self.farewell(Dismissal.FAULT))
        finally:
            client.spool.clear()
            self.gate.leave()
            del self._clients[client]
            client.close()
