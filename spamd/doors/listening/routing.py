"""Sorts a message's recipients: for feedback addresses it is learned, and to the others it goes on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from spamd.doors.listening.answers import OVERFLOWS, Answer, answer_to_failure
from spamd.doors.listening.gate import Gate
from spamd.doors.listening.spool import Overflow
from spamd.failures import ReportRefused, TemporaryFailure
from spamd.service.envelope import Envelope
from spamd.service.service import Service

Acknowledge = Callable[[str, bytes], None]  # sends a message to a recipient, without waiting


@dataclass(frozen=True, slots=True)
class Routed:
    """A message that was a report, for some of its recipients or for all."""

    answer: Answer  # to the report
    is_report: Sequence[bool]  # for each recipient
    others: Envelope

    @property
    def goes_on(self) -> bool:
        """Where all share one reply, a deferred report holds back the others, so a retry repeats nothing."""
        return bool(self.others.recipients) and self.answer.code // 100 != 4


class ReportRouter:
    def __init__(self, service: Service, gate: Gate, acknowledge: Acknowledge | None) -> None:
        self._service, self._gate, self._acknowledge = service, gate, acknowledge

    def feedback_address(
        self, recipient: str, original: str, envelope: Envelope, raw: bytes | None = None
    ) -> str | None:
        """`original` is what a user wrote to, which a catch-all alias may have turned into `recipient`."""
        if envelope.trusted and original != recipient and self._service.is_feedback(original, envelope, raw):
            return original
        return recipient if self._service.is_feedback(recipient, envelope, raw) else None

    async def route(self, raw: bytes, envelope: Envelope, overflow: Overflow | None = None) -> Routed | None:
        """None for ordinary mail. After an overflow `raw` is only a part, which is never learned."""
        shown = raw if envelope.trusted else None  # a user's redirect shows only in the message
        pairs = zip(envelope.recipients, envelope.originals or envelope.recipients, strict=True)
        found = [self.feedback_address(recipient, original, envelope, shown) for recipient, original in pairs]
        if not any(found):
            return None
        report = replace(envelope, recipients=tuple(filter(None, found)), originals=())
        others = tuple(x for x, address in zip(envelope.recipients, found, strict=True) if not address)
        answer = OVERFLOWS[overflow] if overflow else await self._learn(raw, report)
        return Routed(
            answer, [bool(address) for address in found], replace(envelope, recipients=others, originals=())
        )

    async def _learn(self, raw: bytes, envelope: Envelope) -> Answer:
        try:
            receipt = await self._gate.run(self._service.report, raw, envelope)
        except (ReportRefused, TemporaryFailure) as failure:  # the service has logged it
            return answer_to_failure(failure)
        if receipt.acknowledgement and self._acknowledge:
            self._acknowledge(*receipt.acknowledgement)
        return Answer(250, "2.0.0", receipt.text)
