"""What every door calls. Only `report`, `tell`, `ping` and `sync` do any I/O."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

import msgspec

from spamd.config.settings import Settings
from spamd.failures import ReportRefused, StoreUnavailable, TemporaryFailure, describe_fault
from spamd.likeness.sketch import sketch
from spamd.mail.edits import Edits
from spamd.mail.excerpt import Excerpt
from spamd.mail.provenance import read_provenance
from spamd.model.model import Model
from spamd.service.clock import Clock
from spamd.service.counters import Count, Counters
from spamd.service.envelope import Envelope
from spamd.service.learning.replies import Sent
from spamd.service.reports.feedback import Feedback
from spamd.service.reports.receipts import Receipt
from spamd.service.scan.journal import Journal
from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.mirror import Mirror
from spamd.service.scan.reading import Reader
from spamd.service.scan.verdict import Marker, Verdict
from spamd.service.users.addresses import Addresses
from spamd.service.users.names import Users, home_domain, normal
from spamd.store.records import Arrival, Mail, new_id
from spamd.store.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")
Outcome = Literal["delivered", "refused", "deferred"]


class Incoming(msgspec.Struct, frozen=True, gc=False):
    raw: bytes
    envelope: Envelope
    personal: bool = False  # each recipient gets a scan of their own

    @property
    def audiences(self) -> list[tuple[str, ...]]:
        recipients = self.envelope.recipients
        return [(recipient,) for recipient in recipients] if self.personal else [recipients]


class Scan(msgspec.Struct, frozen=True, gc=False):
    id: str
    verdict: Verdict | None  # None if scoring failed
    edits: Edits
    refuse: bool = False  # honour it only before the queue, where it causes no bounce
    excerpt: Excerpt | None = None
    users: tuple[str, ...] = ()
    seconds: float = 0.0


class Service:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        model: Callable[[], Model],
        clock: Clock,
        counters: Counters | None = None,
        log_mail: Callable[[str], None] = log.info,
    ) -> None:
        self.settings, self.store, self.clock = settings, store, clock
        self.counters = counters or Counters()
        self.users = Users(settings.aliases)
        self.read = Reader(settings)
        self.judge = Judge(settings, model, Mirror(settings, store))
        self._marker = Marker(settings)
        self._addresses = Addresses(settings, self.users)
        self._feedback = Feedback(settings, store, self._addresses, clock)
        self._journal = Journal(store)
        self._log_mail = log_mail

    def scan(self, raw: bytes, envelope: Envelope) -> Scan:
        """One verdict for all recipients."""
        return self.scan_all([Incoming(raw, envelope)])[0][0]

    def scan_all(self, batch: Sequence[Incoming]) -> list[list[Scan]]:
        """Never raises. Several messages together take much less work than one after another."""
        try:
            return self._scan(batch)
        except Exception as error:
            if len(batch) > 1:  # one message's fault must not leave the others untagged
                return [self.scan_all([incoming])[0] for incoming in batch]
            log.error("scoring failed, so the message goes on untagged: %s", describe_fault(error))
            return [
                [Scan(new_id(self.clock.now()), None, self._marker.unscored()) for _ in batch[0].audiences]
            ]

    def _scan(self, batch: Sequence[Incoming]) -> list[list[Scan]]:
        started, now, judge = time.perf_counter(), self.clock.now(), self.judge
        cases, owners = [], []
        found: list[list[Scan]] = []
        for incoming, excerpt in zip(batch, self.read.all([x.raw for x in batch]), strict=True):
            found.append([])
            for recipients in incoming.audiences:
                users = tuple(dict.fromkeys(map(self.users.of, recipients)))
                cases.append(Case(judge.in_context(excerpt, users), incoming.envelope.sender, users))
                owners.append((found[-1], recipients))
        verdicts = judge.verdicts(cases, now)
        seconds = (time.perf_counter() - started) / len(batch)
        for (scans, recipients), case, verdict in zip(owners, cases, verdicts, strict=True):
            edits = self._marker.edits(mail_id := new_id(now), verdict)
            refuse = judge.policy.refuses(verdict, recipients, case.users)
            scans.append(Scan(mail_id, verdict, edits, refuse, case.excerpt, case.users, seconds))
        return found

    def remember(self, scan: Scan, outcome: Outcome = "delivered") -> None:
        """Once for each scan, when its fate is known."""
        verdict, excerpt = scan.verdict, scan.excerpt
        if verdict is None or excerpt is None:
            self.counters.add(Count.UNSCORED)
            self._log_mail(f"id={scan.id} verdict=none outcome={outcome}")
            return
        reason = str(verdict.reason)
        self._log_mail(
            f"id={scan.id} verdict={verdict.label} score={verdict.score:.2f} reason={reason} "
            f"time={1000 * scan.seconds:.1f}ms outcome={outcome}"
        )
        self.counters.time_scan(scan.seconds)
        if outcome == "deferred":  # it will come again
            self.counters.add(Count.DEFERRED)
            return
        self.counters.add(
            Count.REFUSED if outcome == "refused" else Count.SPAM if verdict.is_spam else Count.HAM
        )
        heading = (excerpt.sender[:200], "\n".join(scan.users), excerpt.subject[:200])
        mail = Mail(scan.id, *heading, verdict.label, verdict.score, reason, outcome)
        if not self._journal.add(
            Arrival(mail, excerpt.encode(), sketch(excerpt) if outcome == "delivered" else None)
        ):
            self.counters.add(Count.UNREMEMBERED)

    def is_feedback(self, recipient: str, envelope: Envelope, raw: bytes | None = None) -> bool:
        """Ask at RCPT, and for trusted mail again with the message, which may show who redirected it."""
        address = self._addresses.parse(recipient)
        if address is None:
            return False
        if self._addresses.is_open_to(address, envelope, None if raw is None else read_provenance(raw)):
            return True
        if not envelope.trusted and raw is None:
            log.info(
                "mail to the %s address teaches nothing: it came in on the inbound side, where anyone can "
                "forge a sender. Reports count only from logged-in users, on the outbound side",
                address.label,
            )
        return False

    def report(self, raw: bytes, envelope: Envelope) -> Receipt:
        """The envelope's recipients are the feedback addresses. Reporting twice counts once."""
        return self._counted(lambda: self._feedback.report(raw, envelope))

    def tell(self, raw: bytes, label: str | None, user: str | None) -> bool:
        """Learns a whole message, or with no label takes it back. False if nothing changed."""
        if label is not None and label not in self.settings.label_names:
            raise ReportRefused(f"Unknown label. Use one of: {', '.join(self.settings.label_names)}")
        teacher = self.users.of_login(user, home_domain(self.settings)) if user else None
        return self._counted(lambda: self._feedback.tell(raw, label, teacher))

    def _counted(self, teach: Callable[[], T]) -> T:
        try:
            self._journal.flush()
            result = teach()
            self.judge.mirror.refresh(self.clock.now())
        except ReportRefused as refusal:
            self.counters.add(Count.REPORTS_REFUSED)
            log.info("report refused: %s", refusal)
            raise
        except TemporaryFailure as failure:
            self.counters.add(Count.REPORTS_DEFERRED)
            log.warning("report deferred: %s", failure)
            if isinstance(failure, StoreUnavailable):  # where it lives is not the reporter's business
                raise StoreUnavailable(
                    "The spam filter cannot store reports just now. Try again later"
                ) from None
            raise
        self.counters.add(Count.REPORTS_ACCEPTED)
        return result

    def sent(self, raw: bytes, envelope: Envelope) -> None:
        """Notes ordinary mail from a user: it shows that they read their mail, and whom they know."""
        self.counters.add(Count.OUTBOUND)
        provenance = read_provenance(raw)
        user = self._addresses.author(envelope, provenance)
        if user and envelope.sender and not provenance.automatic and not provenance.resent_from:
            answers = None if provenance.is_forward else next(iter(provenance.in_reply_to), None)
            self._journal.add(
                Sent(self.clock.now(), user, tuple(map(normal, envelope.recipients[:100])), answers)
            )

    def ping(self) -> bool:
        """Raises StoreUnavailable if the database cannot be read."""
        return self.store.feed.head() is not None

    def sync(self) -> float:
        """Writes remembered mail, and reads others' lessons. Returns the seconds until it is due again."""
        try:
            self.judge.mirror.refresh(self.clock.now())
        finally:
            self._journal.flush()
        return self._journal.pause
