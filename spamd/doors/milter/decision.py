"""What becomes of a message at its end: reports are learned, and inbound mail is scanned."""

from itertools import compress
from typing import TYPE_CHECKING

from spamd.doors.listening.answers import OVERFLOWS, SPAM, Answer
from spamd.doors.listening.gate import edit_headers
from spamd.doors.listening.routing import ReportRouter
from spamd.doors.listening.scanner import Scanner
from spamd.doors.milter.packets import CONTINUE, DISCARD, refusal, remove_recipient
from spamd.doors.milter.session import Message
from spamd.mail.edits.changes import MAX_CHANGES, header_changes
from spamd.mail.edits.untagging import untagging_changes
from spamd.service.envelope import Envelope
from spamd.service.service import Incoming, Service

if TYPE_CHECKING:
    from spamd.senders.inquiry import Inquiry

_TOO_MANY_CHANGES = Answer(550, "5.6.0", f"More than {MAX_CHANGES} X-Spam header fields")


class Decider:
    def __init__(self, service: Service, scanner: Scanner, reports: ReportRouter) -> None:
        self._service, self._scanner, self._reports = service, scanner, reports

    async def decide(self, message: Message, inquiry: "Inquiry | None") -> bytes:
        """The packets that answer the end of the message."""
        routed = await self._reports.route(message.raw, message.envelope, overflow=message.overflow)
        if routed is None:
            return await self._pass_on(message, message.envelope, b"", inquiry)
        if not routed.goes_on:
            return DISCARD if routed.answer.code == 250 else refusal(routed.answer)
        removals = b"".join(map(remove_recipient, compress(message.given, routed.is_report)))
        return await self._pass_on(message, routed.others, removals, inquiry)

    async def _pass_on(
        self, message: Message, envelope: Envelope, removals: bytes, inquiry: "Inquiry | None"
    ) -> bytes:
        if envelope.trusted:
            self._service.sent(message.raw, envelope)
            changes = untagging_changes(message.raw, self._service.tags_to_remove)
            return b"".join([removals, *map(message.terms.header_change, changes), CONTINUE])
        if message.overflow and message.lacks_headers:  # forged copies of ours could not be found
            return refusal(OVERFLOWS[message.overflow])
        incoming = Incoming(message.raw, envelope, is_whole=not message.overflow)
        [scan] = await self._scanner.scan(incoming, inquiry)
        changes = await edit_headers(header_changes, message.raw, scan.edits)
        if scan.refuse or len(changes) > MAX_CHANGES:
            self._service.remember(scan, "refused")
            return refusal(SPAM if scan.refuse else _TOO_MANY_CHANGES)
        self._service.remember(scan)
        return b"".join([removals, *map(message.terms.header_change, changes), CONTINUE])
