"""The milter listener: one port for inbound mail, outbound mail and reports."""

import logging
import socket
from typing import TYPE_CHECKING

from spamd.doors.listening.answers import answer_to_failure
from spamd.doors.listening.client import Client
from spamd.doors.listening.door import Door, log_fault
from spamd.doors.listening.gate import Dismissal, Gate
from spamd.doors.listening.routing import Acknowledge, ReportRouter
from spamd.doors.milter import packets
from spamd.doors.milter.decision import Decider
from spamd.doors.milter.session import Message, Session
from spamd.service.service import Service

if TYPE_CHECKING:
    from spamd.senders.inquiry import Inquiry

log = logging.getLogger(__name__)

# As libmilter. The MTA says nothing to us for as long as its own client takes over the message.
MTA_SECONDS = 7210.0


class MilterDoor(Door):
    """`acknowledge(recipient, raw)` sends the mail that answers a report, which a milter cannot."""

    def __init__(self, service: Service, gate: Gate, acknowledge: Acknowledge | None = None) -> None:
        super().__init__(service, gate)
        self._decider = Decider(service, self.scanner, ReportRouter(service, gate, acknowledge))

    async def serve(self, client: Client) -> None:
        try:
            await self._converse(client)
        except packets.BadPacket as error:
            log.warning("milter: hung up on %s, as %s", client.host or "a local client", error)

    def farewell(self, reason: Dismissal) -> bytes:
        """The protocol has none. The MTA then does what it is set to do when a milter is down."""
        return b""

    async def _converse(self, client: Client) -> None:
        session, rest = Session(client.spool, self.gate.limits.message_size), b""
        inquiry = None
        while True:
            chunk = await client.read_some()
            had_content, is_answered = session.has_content, False
            arrived, rest = packets.split(rest + chunk)
            for command, payload in arrived:
                if command == packets.QUIT:
                    return
                answer = session.take(command, payload)
                if command == packets.MAIL and self.gate.verifier:
                    stranger = session.stranger()
                    inquiry = self.scanner.inquire(*stranger) if stranger else None
                if isinstance(answer, Message):
                    answer, had_content, inquiry = await self._decide(answer, inquiry), False, None
                    session.reset()
                if answer:
                    client.write(answer)
                is_answered = bool(answer)
            session.settle()
            client.busy = session.sender is not None
            if had_content and session.has_content:
                client.credit(len(chunk))
            elif session.has_content:
                client.expect()
            elif session.terms and arrived:
                client.allow(MTA_SECONDS)
            if not is_answered:
                _hurry_ack(client)
            if client.congested or client.buffer:
                await client.drain()

    async def _decide(self, message: Message, inquiry: "Inquiry | None") -> bytes:
        try:
            return await self._decider.decide(message, inquiry)
        except Exception as error:
            log_fault(error)
            return packets.refusal(answer_to_failure(error))


def _hurry_ack(client: Client) -> None:
    """With no reply to carry it, TCP's ACK waits 40 ms, and Sendmail's next small packet waits for that."""
    if hasattr(socket, "TCP_QUICKACK") and client.host and not client.transport.is_closing():
        client.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
