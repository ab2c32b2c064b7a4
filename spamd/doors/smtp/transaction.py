"""One message through the proxy: its recipients are sorted, reports are learned, and mail is relayed."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence

from spamd.doors.listening.door import log_fault
from spamd.doors.listening.gate import SMALL_MESSAGE
from spamd.doors.listening.scanner import Scanner
from spamd.doors.smtp import reply as replies
from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.loops import MAX_LAPS
from spamd.doors.smtp.next_hop import Pieces, deliver
from spamd.doors.smtp.proxy import Proxy
from spamd.doors.smtp.reply import Reply
from spamd.failures import ReportRefused, TemporaryFailure
from spamd.mail.edits import splice
from spamd.mail.login import without_login
from spamd.service.envelope import Envelope
from spamd.service.service import Incoming, Scan

log = logging.getLogger(__name__)
MAX_RECIPIENTS = 1000  # as Postfix's smtpd_recipient_limit
OUTCOMES = {2: "delivered", 4: "deferred", 5: "refused"}


class Transaction:
    def __init__(self, proxy: Proxy, scanner: Scanner, sender: Path, xforward: Mapping[str, str]) -> None:
        self.recipients: list[tuple[Path, bool]] = []  # as accepted, each with whether it takes reports
        self._proxy = proxy
        self._service = proxy.service
        self._scanner = scanner
        self._sender = sender
        self._xforward = xforward
        self._from = Envelope(sender.address, (), proxy.trusted)
        self._delivery = proxy.next_hop.begin(sender, xforward)
        self._relayed: list[Path] = []  # those that `_delivery` has accepted
        self._deadline = 0.0

    async def add(self, recipient: Path, now: float) -> Reply:
        proxy = self._proxy
        self._deadline = now + proxy.gate.limits.relay_seconds
        if len(self.recipients) >= MAX_RECIPIENTS:
            return replies.TOO_MANY_RECIPIENTS
        if self._feedback_address(recipient):
            self.recipients.append((recipient, True))
            return replies.RECIPIENT_OK
        if self._relayed and proxy.next_hop.replies_per_recipient and not proxy.lmtp:
            return replies.ONE_RECIPIENT  # one SMTP reply cannot carry mixed results
        answer = await self._offer(recipient)
        if answer.ok:
            self.recipients.append((recipient, False))
            self._relayed.append(recipient)
        return answer

    async def finish(self, raw: bytes, now: float) -> list[Reply]:
        """The answer to the final dot: one reply, or in LMTP one for each recipient."""
        self._deadline = now + self._proxy.gate.limits.relay_seconds
        if self._proxy.trusted:  # a redirect shows only in the message
            self.recipients = [
                (path, reports or bool(self._feedback_address(path, raw)))
                for path, reports in self.recipients
            ]
        ordinary = [path for path, reports in self.recipients if not reports]
        if len(ordinary) == len(self.recipients):
            results = await self._pass_on(raw, ordinary)
            return results if self._proxy.lmtp else results[:1]
        receipt = await self._report(raw, [path for path, reports in self.recipients if reports])
        if self._proxy.lmtp:
            others = iter(await self._pass_on(raw, ordinary) if ordinary else ())
            return [receipt if reports else next(others) for _, reports in self.recipients]
        if not ordinary or 400 <= receipt.code < 500:  # nothing is relayed, so a retry repeats nothing
            return [receipt]
        return (await self._pass_on(raw, ordinary))[:1]

    def close(self) -> None:
        self._delivery.close()

    def _feedback_address(self, recipient: Path, raw: bytes | None = None) -> str | None:
        """A catch-all alias may have taken the place of the one that a user wrote to."""
        names = (recipient.original, recipient.address) if self._proxy.trusted else (recipient.address,)
        return next((x for x in dict.fromkeys(names) if self._service.is_feedback(x, self._from, raw)), None)

    async def _offer(self, recipient: Path) -> Reply:
        loops = self._proxy.loops
        origin = loops.origin(self._xforward) if self._xforward else None
        if origin is None:
            return await self._delivery.add(recipient, self._deadline)
        request = (origin, self._sender.given, recipient.given)
        if not loops.enter(request):
            return _loop()
        try:
            return await self._delivery.add(recipient, self._deadline)
        finally:
            loops.leave(request)

    async def _report(self, raw: bytes, recipients: Sequence[Path]) -> Reply:
        envelope = self._envelope([Path.to(self._feedback_address(x, raw) or "") or x for x in recipients])
        try:
            receipt = await self._proxy.gate.run(self._service.report, raw, envelope)
        except (ReportRefused, TemporaryFailure) as failure:
            return replies.reply_to_failure(failure)  # the service has logged it
        if receipt.acknowledgement:
            self._proxy.acknowledge(*receipt.acknowledgement)
        return replies.prose(250, "2.0.0", receipt.text)

    async def _pass_on(self, raw: bytes, recipients: list[Path]) -> list[Reply]:
        laps = self._proxy.loops.laps(raw)
        if laps >= MAX_LAPS:
            return [_loop()] * len(recipients)
        envelope = self._envelope(recipients)
        if self._proxy.trusted:
            results = await self._send(without_login(raw), recipients)
            if results[0].ok:
                _record(self._service.sent, raw, envelope)
            return results
        scans = await self._scanner.scan(Incoming(raw, envelope, self._proxy.lmtp))
        if not self._proxy.lmtp:
            return await self._filter(raw, scans[0], recipients, laps)
        results = []
        for recipient, scan in zip(recipients, scans, strict=True):
            results += await self._filter(raw, scan, [recipient], laps)
        return results

    async def _filter(self, raw: bytes, scan: Scan, recipients: list[Path], laps: int) -> list[Reply]:
        if scan.refuse and self._proxy.may_refuse:
            _record(self._service.remember, scan, "refused")
            return [replies.SPAM] * len(recipients)
        if len(raw) <= SMALL_MESSAGE:
            message = splice(raw, scan.edits)
        else:  # it may be all headers
            message = await asyncio.to_thread(splice, raw, scan.edits)
        self._proxy.loops.note(scan.id, laps)
        results = await self._send(message, recipients)
        _record(self._service.remember, scan, OUTCOMES[results[0].code // 100])
        return results

    async def _send(self, message: Pieces, recipients: list[Path]) -> list[Reply]:
        if recipients == self._relayed:
            return await self._delivery.send(message, self._deadline)
        # SMTP cannot take a recipient back, so these get a transaction of their own.
        self._delivery.close()
        self._delivery = self._proxy.next_hop.begin(self._sender, self._xforward)
        if len(recipients) == 1:
            return await deliver(self._delivery, recipients, message, self._deadline)
        for recipient in recipients:  # they share one reply, so it is all of them or none
            if not (await self._delivery.add(recipient, self._deadline)).ok:
                return [replies.CHANGED_ITS_MIND] * len(recipients)
        return await self._delivery.send(message, self._deadline)

    def _envelope(self, recipients: Sequence[Path]) -> Envelope:
        return Envelope(self._from.sender, tuple([path.address for path in recipients]), self._from.trusted)


def _record(call: Callable[..., None], *arguments: object) -> None:
    """The message's fate is settled by now, so a fault in the bookkeeping must not change the reply."""
    try:
        call(*arguments)
    except Exception as error:
        log_fault(error)


def _loop() -> Reply:
    log.error("mail loop: the next hop hands mail back to spamd. Clear the filter on its re-injection port")
    return replies.LOOP
