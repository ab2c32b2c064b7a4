"""What becomes of a message at its end: reports are learned, and inbound mail is scanned."""

import asyncio
from collections.abc import Callable

import msgspec

from spamd.doors.listening.gate import SMALL_MESSAGE, Gate
from spamd.doors.listening.scanner import Scanner
from spamd.doors.listening.spool import Overflow
from spamd.doors.milter.packets import CONTINUE, DISCARD, refusal, remove_recipient
from spamd.doors.milter.session import Message
from spamd.failures import ReportRefused, TemporaryFailure
from spamd.mail.edits import header_changes
from spamd.service.envelope import Envelope
from spamd.service.service import Incoming, Service

Acknowledge = Callable[[str, bytes], None]

MAX_CHANGES = 10_000  # Postfix searches the header block anew for each
_SPAM = refusal("550 5.7.1", "Refused as spam")
_TOO_MANY_CHANGES = refusal("550 5.6.0", f"More than {MAX_CHANGES} X-Spam header fields")
_OVERFLOWS = {
    Overflow.TOO_LARGE: refusal("552 5.3.4", Overflow.TOO_LARGE.value),
    Overflow.NO_ROOM: refusal("452 4.3.1", Overflow.NO_ROOM.value),
}


class Decider:
    def __init__(
        self, service: Service, scanner: Scanner, gate: Gate, acknowledge: Acknowledge | None
    ) -> None:
        self._service, self._scanner, self._gate, self._acknowledge = service, scanner, gate, acknowledge

    async def decide(self, message: Message) -> bytes:
        """The packets that answer the end of the message."""
        envelope = message.envelope
        shown = message.raw if envelope.trusted else None
        reports = [self._service.is_feedback(address, envelope, shown) for address in envelope.recipients]
        if not any(reports):
            return await self._pass_on(message, envelope, b"")
        if message.content.overflow is Overflow.NO_ROOM:
            return _OVERFLOWS[Overflow.NO_ROOM]
        try:
            answer = await self._report(message, _only(envelope, reports, True))
        except TemporaryFailure as failure:  # nobody gets it, so a retry repeats nothing
            return refusal("451 4.3.0", str(failure))
        if all(reports):
            return answer
        taken = (given for given, is_report in zip(message.given, reports, strict=True) if is_report)
        removals = b"".join(map(remove_recipient, taken))
        return await self._pass_on(message, _only(envelope, reports, False), removals)

    async def _report(self, message: Message, envelope: Envelope) -> bytes:
        if message.content.overflow:  # a part of a report could teach the wrong thing
            return _OVERFLOWS[message.content.overflow]
        try:
            receipt = await self._gate.run(self._service.report, message.raw, envelope)
        except ReportRefused as failure:
            return refusal("550 5.6.0", str(failure))
        if receipt.acknowledgement and self._acknowledge:
            self._acknowledge(*receipt.acknowledgement)
        return DISCARD

    async def _pass_on(self, message: Message, envelope: Envelope, removals: bytes) -> bytes:
        service, content = self._service, message.content
        if envelope.trusted:
            service.sent(message.raw, envelope)
            return removals + CONTINUE
        if content.overflow and content.lacks_headers:  # forged copies of ours could not be found
            return _OVERFLOWS[content.overflow]
        [scan] = await self._scanner.scan(Incoming(message.raw, envelope))
        headers = content.headers()
        if len(headers) <= SMALL_MESSAGE:
            changes = header_changes(headers, scan.edits)
        else:
            changes = await asyncio.to_thread(header_changes, headers, scan.edits)
        if scan.refuse or len(changes) > MAX_CHANGES:
            service.remember(scan, "refused")
            return _SPAM if scan.refuse else _TOO_MANY_CHANGES
        service.remember(scan)
        return b"".join([removals, *map(message.terms.header_change, changes), CONTINUE])


def _only(envelope: Envelope, reports: list[bool], wanted: bool) -> Envelope:
    chosen = (
        address
        for address, is_report in zip(envelope.recipients, reports, strict=True)
        if is_report == wanted
    )
    return msgspec.structs.replace(envelope, recipients=tuple(chosen))
