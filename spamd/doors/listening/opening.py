"""Has a message's files opened before it is scanned, while the event loop serves other mail."""

import asyncio
import logging

from msgspec.structs import replace

from spamd.doors.listening.turns import Claimant, Turns
from spamd.failures import describe_fault
from spamd.mail.domains import address_domain
from spamd.mail.reader import Outline
from spamd.service.scan.reading import Reader
from spamd.service.service import Incoming

log = logging.getLogger(__name__)


class Opening:
    def __init__(self, read: Reader) -> None:
        self._read, self._turns = read, Turns()

    async def done_for(self, incoming: Incoming) -> Incoming:
        """Does not yield for mail without files, and does not raise."""
        try:
            outline = self._read.outline(incoming.raw)
        except Exception:  # the scan meets the same fault, logs it, and lets the message go on
            return incoming
        if outline.is_unopened:
            try:
                await self._open(outline, _claimant(incoming))
            except Exception as error:
                log.error("attachments go unread: %s", describe_fault(error))
                self._read.leave_unopened(outline)
        return replace(incoming, outline=outline)

    async def _open(self, outline: Outline, who: Claimant) -> None:
        async with self._turns.take(who) as has_turn:
            await asyncio.to_thread(self._read.open if has_turn else self._read.leave_unopened, outline)
            if any(finding.ran_out_of_time for finding in outline.findings):
                self._turns.send_away(who)


def _claimant(incoming: Incoming) -> Claimant:
    sender = incoming.envelope.sender.lower()
    return Claimant(incoming.trace.client, address_domain(sender), sender)
