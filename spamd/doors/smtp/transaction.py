"""One message through the proxy: its recipients are sorted, reports are learned, and mail is relayed."""

import contextlib
import logging
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence

from msgspec.structs import replace

from spamd.doors.listening.answers import SPAM
from spamd.doors.listening.door import log_fault
from spamd.doors.listening.gate import edit_headers
from spamd.doors.listening.scanner import Scanner
from spamd.doors.smtp import reply as replies
from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.loops import MAX_LAPS
from spamd.doors.smtp.next_hop import Pieces
from spamd.doors.smtp.originals import with_proven_originals
from spamd.doors.smtp.proxy import DOT_SECONDS, RCPT_SECONDS, Proxy
from spamd.doors.smtp.reply import Reply
from spamd.mail.edits.splicing import splice
from spamd.mail.edits.untagging import untagged_reply
from spamd.mail.login import without_login
from spamd.service.envelope import Envelope
from spamd.service.scan.copies import Copies
from spamd.service.service import Incoming, Scan, Service

log = logging.getLogger(__name__)
MAX_RECIPIENTS = 1000  # as Postfix's smtpd_recipient_limit
OUTCOMES = {2: "delivered", 4: "deferred", 5: "refused"}


class Transaction:
    def __init__(
        self, proxy: Proxy, service: Service, scanner: Scanner, sender: Path, xforward: Mapping[str, str]
    ) -> None:
        self.recipients: list[Path] = []  # all that were accepted, feedback addresses too
        self._proxy, self._service, self._scanner = proxy, service, scanner
        self._next_hop, self._loops, self._reports = proxy.next_hop, proxy.loops, proxy.reports
        self._sender = sender
        self._xforward = xforward
        client, helo = xforward.get("ADDR", ""), xforward.get("HELO", "")  # xtext leaves a valid one as it is
        # Exim writes AUTH= itself. Postfix, which sends XFORWARD, passes its client's claim on unchecked.
        login = sender.login if proxy.trusted and not xforward else None
        self._from = Envelope(
            sender.address, (), proxy.trusted, login, xforward.get("IDENT", ""), client=client
        )
        self._delivery = self._next_hop.begin(sender, xforward)
        self._relayed: list[Path] = []  # those that `_delivery` has accepted
        self._deadline = 0.0
        self._inquiry = None if proxy.trusted else scanner.inquire(client, helo, sender.address)

    async def add(self, recipient: Path) -> Reply:
        proxy = self._proxy
        self._deadline = proxy.deadline(RCPT_SECONDS)
        if len(self.recipients) >= MAX_RECIPIENTS:
            return replies.TOO_MANY_RECIPIENTS
        if self._reports.feedback_address(recipient.address, recipient.original, self._from):
            self.recipients.append(recipient)
            return replies.RECIPIENT_OK
        if self._relayed and proxy.takes_one_recipient:
            return replies.ONE_RECIPIENT
        answer = await self._offer(recipient)
        if answer.ok:
            self.recipients.append(recipient)
            self._relayed.append(recipient)
        return answer

    async def finish(self, raw: bytes) -> AsyncIterator[Reply]:
        """The answer to the final dot: one reply, or in LMTP one for each recipient as it is known."""
        proxy, ordinary, routed = self._proxy, self.recipients, None
        self._deadline = proxy.deadline(DOT_SECONDS)
        envelope = self._envelope(ordinary)
        if proxy.trusted or ordinary != self._relayed:  # else RCPT has shown that it is no report
            routed = await self._reports.route(raw, envelope)
        if routed:
            ordinary = [path for path, flag in zip(ordinary, routed.is_report, strict=True) if not flag]
            envelope = self._envelope(ordinary)
        if not proxy.trusted:
            envelope = await with_proven_originals(envelope, raw, self._service, proxy.gate)
        if proxy.lmtp:
            async with contextlib.aclosing(self._filter_each(raw, envelope, ordinary)) as results:
                for number in range(len(self.recipients)):
                    is_report = routed and routed.is_report[number]
                    yield replies.prose(routed.answer) if routed and is_report else await anext(results)
                    self._deadline = proxy.deadline(DOT_SECONDS)  # the MTA times each reply on its own
        elif routed and not routed.goes_on:
            yield replies.prose(routed.answer)
        elif proxy.trusted:
            yield await self._send_out(raw, envelope, ordinary)
        else:
            yield await self._filter(raw, envelope, ordinary)

    def close(self) -> None:
        self._delivery.close()

    async def _offer(self, recipient: Path) -> Reply:
        loops = self._loops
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

    async def _send_out(self, raw: bytes, envelope: Envelope, recipients: list[Path]) -> Reply:
        if self._loops.laps(raw) >= MAX_LAPS:
            return _loop()
        message = without_login(untagged_reply(raw, self._service.tags_to_remove))
        result = replies.one_for_all(await self._send(message, recipients))
        if result.ok:
            _record(self._service.sent, raw, envelope)
        return result

    async def _filter(self, raw: bytes, envelope: Envelope, recipients: list[Path]) -> Reply:
        """Recipients whose verdicts differ get a copy each. They still share one reply."""
        if (laps := self._loops.laps(raw)) >= MAX_LAPS:
            return _loop()
        scans = await self._scanner.scan(Incoming(raw, envelope, Copies.BY_VERDICT), self._inquiry)
        if self._proxy.before_queue and all(scan.refuse for scan in scans):
            for scan in scans:
                _record(self._service.remember, scan, "refused")
            return replies.prose(SPAM)
        accepted = self._proxy.unfinished.take(raw)
        results = [accepted[path.given] for path in recipients if path.given in accepted]
        had_it = set(accepted)
        # A retry may repeat the copies that went before a failure. So the tagged one, which is the likelier
        # to fail, goes first, and none goes once a retry is certain.
        for scan in sorted(scans, key=lambda scan: not scan.edits.tag):
            places = [x for x in scan.recipients if recipients[x].given not in had_it]
            if not places:
                continue
            paths = [recipients[x] for x in places]
            own = [result for result in results if result.code // 100 == 4]
            own = own or await self._relay(raw, scan, laps, paths)
            if all(result.ok for result in own):
                accepted |= dict.fromkeys([path.given for path in paths], own[0])
            best = min([result.code for result in own])  # whoever has the mail must be able to report it
            scan = scan.only_for(places, is_delivered=True) if had_it else scan
            _record(self._service.remember, scan, OUTCOMES[best // 100], own[0].queued_as)
            results += own
        if (answer := replies.one_for_all(results)).code // 100 == 4:
            self._proxy.unfinished.keep(raw, accepted)
        return answer

    async def _filter_each(
        self, raw: bytes, envelope: Envelope, recipients: list[Path]
    ) -> AsyncGenerator[Reply]:
        """A reply for each recipient. Those with one scan and one fate are remembered as one message."""
        scans = await self._scanner.scan(Incoming(raw, envelope, Copies.BY_SCORE), self._inquiry)
        by_place = {place: scan for scan in scans for place in scan.recipients}
        laps = self._loops.laps(raw)
        fates: dict[tuple[str, str], dict[int, Reply]] = defaultdict(dict)
        try:
            for place, recipient in enumerate(recipients):
                scan = by_place[place]
                if laps >= MAX_LAPS:
                    yield _loop()
                    continue
                if scan.refuse and self._proxy.before_queue:
                    result = replies.prose(SPAM)
                else:
                    [result] = await self._relay(raw, scan, laps, [recipient])
                fates[scan.id, OUTCOMES[result.code // 100]][place] = result
                if place == len(recipients) - 1:
                    self._remember_each(by_place, fates)
                yield result
        finally:
            self._remember_each(by_place, fates)

    def _remember_each(
        self, scans: Mapping[int, Scan], fates: dict[tuple[str, str], dict[int, Reply]]
    ) -> None:
        """Empties `fates`."""
        for (_, outcome), results in fates.items():
            place, result = next(iter(results.items()))
            scan = scans[place].only_for(results, is_delivered=result.ok)
            _record(self._service.remember, scan, outcome, result.queued_as)
        fates.clear()

    async def _relay(self, raw: bytes, scan: Scan, laps: int, recipients: list[Path]) -> list[Reply]:
        message = await edit_headers(splice, raw, scan.edits)
        self._loops.note(scan.id, laps)
        return await self._send(message, recipients)

    async def _send(self, message: Pieces, recipients: list[Path]) -> list[Reply]:
        if recipients != self._relayed:
            # SMTP cannot take a recipient back, so these get a transaction of their own.
            self._delivery.close()
            self._delivery = self._next_hop.begin(self._sender, self._xforward)
            for recipient in recipients:  # they share one reply, so it is all of them or none
                if not (answer := await self._delivery.add(recipient, self._deadline)).ok:
                    return [answer if len(recipients) == 1 else replies.CHANGED_ITS_MIND]
        return await self._delivery.send(message, self._deadline)

    def _envelope(self, recipients: Sequence[Path]) -> Envelope:
        # Before the queue an ORCPT is the sender's own claim, and no alias has been expanded.
        originals = () if self._proxy.before_queue else tuple([path.original for path in recipients])
        return replace(
            self._from, recipients=tuple([path.address for path in recipients]), originals=originals
        )


def _record(call: Callable[..., None], *arguments: object) -> None:
    """The message's fate is settled by now, so a fault in the bookkeeping must not change the reply."""
    try:
        call(*arguments)
    except Exception as error:
        log_fault(error)


def _loop() -> Reply:
    log.error("mail loop: the next hop hands mail back to spamd. Clear the filter on its re-injection port")
    return replies.LOOP
