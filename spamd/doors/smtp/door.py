"""The inbound or the outbound listener."""

import contextlib
import functools

from spamd.config.listeners import Inbound, Outbound
from spamd.doors.listening.client import Client
from spamd.doors.listening.door import Door
from spamd.doors.listening.gate import Dismissal, Gate
from spamd.doors.smtp.proxy import Proxy
from spamd.doors.smtp.reply import reply
from spamd.doors.smtp.server import Server
from spamd.doors.smtp.transaction import Transaction
from spamd.service.service import Service

_STATUS = {Dismissal.STRANGER: "4.7.1", Dismissal.SILENT: "4.4.2", Dismissal.FAULT: "4.3.0"}


class SmtpDoor(Door):
    def __init__(self, listener: Inbound | Outbound, service: Service, gate: Gate) -> None:
        super().__init__(service, gate)
        self._proxy = Proxy(listener, service, gate)
        self._begin = functools.partial(Transaction, self._proxy, service, self.scanner)
        # aiosmtpd's constructor costs more than a message does, so a server is kept for the next client.
        self._idle: list[Server] = []

    async def serve(self, client: Client) -> None:
        server = self._idle.pop() if self._idle else Server(self._proxy, self._begin)
        with contextlib.suppress(ConnectionError):
            await server.converse(client)
        self._idle.append(server)

    def farewell(self, reason: Dismissal) -> bytes:
        return reply(421, f"{_STATUS.get(reason, '4.3.2')} {reason.value}").wire

    async def stop(self) -> None:
        await super().stop()
        await self._proxy.close()
