"""What the transactions of one listener share."""

import asyncio
import contextlib
import logging

from spamd.config.addresses import parse_relay
from spamd.config.listeners import Inbound, Outbound
from spamd.doors.listening.gate import LIVE_CLIENT_SECONDS, Gate
from spamd.doors.listening.routing import ReportRouter
from spamd.doors.listening.tls import client_context, server_context
from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.loops import LoopWatch, Name
from spamd.doors.smtp.maildir import Maildir
from spamd.doors.smtp.next_hop import NextHop
from spamd.doors.smtp.pool import Pool
from spamd.doors.smtp.relay import Relay
from spamd.doors.smtp.unfinished import Unfinished
from spamd.service.service import Service

log = logging.getLogger(__name__)
MAX_ACKNOWLEDGEMENTS = 32  # on their way at once
# A little less than a queueing MTA waits for these replies (RFC 5321 4.5.3.2). To give up on the final
# dot any sooner would make it send again what the next hop may yet accept.
RCPT_SECONDS = 280.0
DOT_SECONDS = 580.0


class Proxy:
    def __init__(self, listener: Inbound | Outbound, service: Service, gate: Gate) -> None:
        self.gate, self.size_limit = gate, gate.limits.message_size
        self.trusted = isinstance(listener, Outbound)
        self.lmtp = isinstance(listener, Inbound) and listener.protocol == "lmtp"
        self.before_queue = isinstance(listener, Inbound) and listener.before_queue
        name = Name.of("outbound" if self.trusted else "inbound", service.settings)
        self.hostname = name.host
        self.tls = server_context(listener.tls) if listener.tls else None
        self.next_hop = _next_hop(listener, name)
        # One SMTP reply cannot carry mixed results, so a queueing MTA is asked to bring the others later.
        # Before the queue Postfix cannot: it defers the whole message if the replies to RCPT differ.
        self.takes_one_recipient = self.next_hop.replies_per_recipient and not (
            self.lmtp or self.before_queue
        )
        self.loops = LoopWatch(name)
        self.unfinished = Unfinished()
        self.reports = ReportRouter(service, gate, self.acknowledge)
        self._way_out = _next_hop(service.settings.outbound, name)
        self._acknowledging: set[asyncio.Task[None]] = set()

    def deadline(self, usual_seconds: float) -> float:
        """When, on the loop's clock, to stop waiting for the next hop over a reply that begins now."""
        seconds = LIVE_CLIENT_SECONDS if self.before_queue else usual_seconds
        return asyncio.get_running_loop().time() + (self.gate.limits.relay_seconds or seconds)

    def acknowledge(self, recipient: str, raw: bytes) -> None:
        """Send the mail that answers a report, without holding up the reply. Best effort."""
        path = Path.to(recipient)
        if path is None or len(self._acknowledging) >= MAX_ACKNOWLEDGEMENTS:
            log.warning("an acknowledgement was not sent")
            return
        task = asyncio.create_task(self._acknowledge(path, raw))
        self._acknowledging.add(task)
        task.add_done_callback(self._acknowledging.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._acknowledging)
        self.next_hop.close()
        self._way_out.close()

    async def _acknowledge(self, recipient: Path, raw: bytes) -> None:
        deadline = self.deadline(LIVE_CLIENT_SECONDS)
        null_sender = Path("", () if recipient.given.isascii() else ("SMTPUTF8",))
        message = [line + b"\r\n" for line in raw.splitlines()]
        with contextlib.closing(self._way_out.begin(null_sender, {})) as delivery:
            if (result := await delivery.add(recipient, deadline)).ok:
                [result] = await delivery.send(message, deadline)
        if not result.ok:
            log.warning("an acknowledgement was not sent: %d from outbound.relay", result.code)


def _next_hop(listener: Inbound | Outbound, name: Name) -> NextHop:
    scheme, endpoint = parse_relay(listener.relay)
    if scheme == "maildir":
        return Maildir(endpoint.path)
    tls = client_context(listener.relay_tls) if listener.relay_tls else None
    return Relay(Pool(endpoint, name, scheme == "lmtp", tls))
