"""The spamc listener, and the local socket. Each connection carries one request."""

import asyncio
import contextlib
import logging
import os

from spamd.doors.listening.client import Client
from spamd.doors.listening.door import Door
from spamd.doors.listening.gate import SMALL_MESSAGE, Dismissal, Gate
from spamd.doors.spamc import answers
from spamd.doors.spamc.addressing import client_of, envelope_of
from spamd.doors.spamc.exim_results import with_exim_results
from spamd.doors.spamc.request import Declined, Request, read_fields, read_first_line, read_message
from spamd.failures import ReportRefused, TemporaryFailure
from spamd.service.service import Incoming, Service

log = logging.getLogger(__name__)
LINGER_SECONDS = 10.0


class SpamcDoor(Door):
    def __init__(self, service: Service, gate: Gate, tell: bool) -> None:
        super().__init__(service, gate)
        self._service, self._may_tell = service, tell
        self._threshold = service.settings.tagging.threshold

    async def serve(self, client: Client) -> None:
        try:
            await self._answer(client)
        except Declined as declined:
            log.info("spamc request declined: %s", declined)
            await _decline(client, declined.code, str(declined))
        except (ReportRefused, TemporaryFailure) as failure:  # the service has logged it
            await _decline(client, failure.exit_code, str(failure))

    def farewell(self, reason: Dismissal) -> bytes:
        return answers.failure(os.EX_TEMPFAIL, reason.value)

    async def _answer(self, client: Client) -> None:
        request = await read_first_line(client)
        client.busy = True
        if request.verb in ("PING", "SKIP"):
            client.write(answers.PONG if request.verb == "PING" else b"")
            await _hear_out(client)
            return
        if request.verb == "TELL" and not self._may_tell:
            raise Declined(os.EX_UNAVAILABLE, "TELL is off. Set spamc.tell to allow it")
        if request.verb != "TELL" and request.verb not in answers.BODIES:
            raise Declined(os.EX_PROTOCOL, "Unknown command")
        await read_fields(client, request)
        raw = await read_message(client, request)
        if request.verb == "TELL":
            client.write(await self._tell(request, raw))
        else:
            await self._scan(client, request, raw)
        client.expect()

    async def _scan(self, client: Client, request: Request, raw: bytes) -> None:
        service = self._service
        envelope = envelope_of(request, raw, service)
        inquiry = self.scanner.inquire(*client_of(request, raw), envelope.sender)
        [scan] = await self.scanner.scan(Incoming(with_exim_results(request, raw), envelope), inquiry)
        service.remember(scan)  # the client never says what it did with the message
        if len(raw) <= SMALL_MESSAGE:
            client.write(b"".join(answers.verdict(request, raw, scan, self._threshold)))
        else:  # it may be all headers
            for piece in await asyncio.to_thread(answers.verdict, request, raw, scan, self._threshold):
                client.expect()
                client.write(piece)
                await client.drain()

    async def _tell(self, request: Request, raw: bytes) -> bytes:
        """We have no remote database to tell, so only "local" means anything."""
        fields = request.fields
        sets, removes = ("local" in fields.get(name, "").lower() for name in ("set", "remove"))
        if sets and removes:
            raise Declined(os.EX_PROTOCOL, "Cannot both set and remove")
        label = fields.get("message-class", "").lower() if sets else None
        if (sets or removes) and await self.gate.run(self._service.tell, raw, label, fields.get("user")):
            return answers.OK + (b"DidSet: local\r\n\r\n" if sets else b"DidRemove: local\r\n\r\n")
        return answers.OK + b"\r\n"


async def _decline(client: Client, code: int, text: str) -> None:
    client.spool.clear()
    client.write(answers.failure(code, text))
    await _hear_out(client)


async def _hear_out(client: Client) -> None:
    """Clients send everything before they read, and closing on unread bytes would reset our answer away."""
    client.busy = False
    client.allow(LINGER_SECONDS)
    if not client.transport.is_closing():
        client.transport.write_eof()
    with contextlib.suppress(TimeoutError, ConnectionError):
        while True:
            await client.read_some()
