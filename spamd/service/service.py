"""What every door calls. Only remembering, and scanning what has no unopened file, never block."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

import msgspec

from spamd.config.settings import Settings
from spamd.failures import ReportRefused, StoreUnavailable, TemporaryFailure, describe_fault
from spamd.likeness.sketch import sketch
from spamd.mail.edits.writing import Edits
from spamd.mail.excerpt import Excerpt
from spamd.mail.provenance import read_provenance
from spamd.mail.reader import Outline
from spamd.model.model import Model
from spamd.service.admin.explanation import Explainer, Explanation
from spamd.service.admin.listing import Listing
from spamd.service.admin.logins import Logins
from spamd.service.admin.overview import Overview, Standing, overview, score_bands, standing
from spamd.service.admin.review import Review
from spamd.service.clock import Clock
from spamd.service.contacts.noting import Hearing, contacts_of_sent
from spamd.service.counters import Count, Counters
from spamd.service.envelope import Envelope
from spamd.service.reports.feedback import Feedback
from spamd.service.reports.mailbox import Mailboxes
from spamd.service.reports.peers import Peers
from spamd.service.reports.receipts import Receipt
from spamd.service.reports.replies import note_sent
from spamd.service.scan.copies import Copies, share_out
from spamd.service.scan.journal import Journal, Sent
from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.mirror import Focus, Mirror
from spamd.service.scan.policy import Policy
from spamd.service.scan.reading import Reader
from spamd.service.scan.trace import Trace, read_trace
from spamd.service.scan.verdict import Marker, Verdict
from spamd.service.users.addresses import Addresses
from spamd.service.users.names import Users, home_domain, normal
from spamd.service.users.readers import Readers
from spamd.service.users.recipients import ANYONE, Recipient, recipient, recipients_of
from spamd.store.packed import pack_excerpt
from spamd.store.records import Arrival, Mail, Tie, fold, new_id, recipient_columns, time_of
from spamd.store.store import Store

log = logging.getLogger(__name__)

FULL_BELOW_BYTES = 1 << 20

T = TypeVar("T")
Outcome = Literal["delivered", "refused", "deferred"]
_UNDELIVERED = {"refused": Count.REFUSED, "deferred": Count.DEFERRED}


class Incoming(msgspec.Struct, frozen=True, gc=False):
    raw: bytes
    envelope: Envelope
    copies: Copies = Copies.ONE
    outline: Outline | None = None  # from a door, which has had the files opened
    excerpt: Excerpt | None = None  # from a door, which has had the sender checked
    is_whole: bool = True  # else `raw` is only the two ends of the message

    @property
    def trace(self) -> Trace:
        return read_trace(self.raw, self.envelope.queue_id, self.envelope.client)


class Scan(msgspec.Struct, frozen=True, gc=False):
    id: str
    verdict: Verdict | None  # None if scoring failed
    edits: Edits
    refuse: bool = False  # honour it only before the queue, where it causes no bounce
    excerpt: Excerpt | None = None
    recipients: Mapping[int, Recipient] = {}  # those who get this copy, by their place in the envelope
    seconds: float = 0.0
    trace: Trace = Trace()

    @property
    def users(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(x.user for x in self.recipients.values()))

    def only_for(self, places: Iterable[int], is_delivered: bool) -> "Scan":
        """For recipients whose fates differed. The id that the mail bears stays with those who got it."""
        own_id = self.id if is_delivered else new_id(time_of(self.id))
        return msgspec.structs.replace(self, id=own_id, recipients={x: self.recipients[x] for x in places})


class Service:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        model: Callable[[], Model],
        clock: Clock,
        counters: Counters | None = None,
        log_mail: Callable[[str], None] = log.info,
        only_for: Focus | None = None,
    ) -> None:
        self.settings, self._store, self.clock = settings, store, clock
        self.counters = counters or Counters()
        self.users = Users(settings.aliases)
        self.read = Reader(settings)
        self.review, self.logins = Review(settings, store, clock), Logins(store, clock)
        self.lists = Listing(settings, store.lists, clock)
        self._mirror = Mirror(settings, store, only_for)
        self._judge, self._policy = Judge(settings, model, self._mirror), Policy(settings)
        self._explainer = Explainer(settings, store.feed, self._mirror, clock)
        self._marker = Marker(settings)
        self._addresses = Addresses(settings, self.users)
        is_alone = settings.workers == 1 and store.database.is_sqlite
        self._peers = None if is_alone else Peers(store.roll, clock)
        self.readers = Readers(settings, self.users, store.mail.users)
        mailboxes = Mailboxes(store.mail, self.users, self.readers)
        self._feedback = Feedback(settings, store, self._addresses, mailboxes, clock, self._peers)
        self._journal = Journal(store.mail, store.contacts, lambda batch: note_sent(store, mailboxes, batch))
        self._hearing = Hearing()
        self._log_mail = log_mail

    def scan(self, raw: bytes, envelope: Envelope) -> Scan:
        """One verdict for all recipients."""
        return self.scan_all([Incoming(raw, envelope)])[0][0]

    def scan_all(self, batch: Sequence[Incoming]) -> list[list[Scan]]:
        """For each message, a scan for each of its copies. Never raises.

        Several messages together take much less work than one after another.
        """
        try:
            return self._scan(batch)
        except Exception as error:
            if len(batch) > 1:  # one message's fault must not leave the others untagged
                return [self.scan_all([incoming])[0] for incoming in batch]
            log.error("scoring failed, so the message goes on untagged: %s", describe_fault(error))
            edits, trace = self._marker.unscored(), batch[0].trace
            everyone = dict.fromkeys(range(len(batch[0].envelope.recipients)), ANYONE)
            return [[Scan(new_id(self.clock.now()), None, edits, recipients=everyone, trace=trace)]]

    def _scan(self, batch: Sequence[Incoming]) -> list[list[Scan]]:
        started, now, judge = time.perf_counter(), self.clock.now(), self._judge
        traces, cases = [incoming.trace for incoming in batch], []
        excerpts = iter(self.read.all([x.outline or x.raw for x in batch if x.excerpt is None]))
        for incoming, trace in zip(batch, traces, strict=True):
            excerpt, sender = incoming.excerpt or next(excerpts), incoming.envelope.sender
            recipients = recipients_of(self.users, incoming.envelope, incoming.raw) or [ANYONE]
            message = Case(excerpt, sender, client=trace.client)
            cases.append(judge.cases(message, recipients, apart=incoming.copies is Copies.BY_SCORE))
        verdicts = iter(judge.verdicts([case for own in cases for case in own], now))
        seconds = (time.perf_counter() - started) / len(batch)
        found = []
        for incoming, trace, own in zip(batch, traces, cases, strict=True):
            judged = [(case, next(verdicts)) for case in own]
            if incoming.copies is Copies.BY_VERDICT and len(judged) > 1:
                judged = [judge.spared(case, verdict, now) for case, verdict in judged]
            copies = share_out(judged, incoming.copies)
            found.append(
                [self._copy({x: judged[x] for x in places}, now, seconds, trace) for places in copies]
            )
        return found

    def _copy(
        self, judged: dict[int, tuple[Case, Verdict]], now: float, seconds: float, trace: Trace
    ) -> Scan:
        case, verdict = self._judge.as_one(list(judged.values()), now)
        refuse = all(self._policy.refuses(own, each.recipient) for each, own in judged.values())
        recipients = {place: each.recipient for place, (each, _) in judged.items()}
        edits = self._marker.edits(mail_id := new_id(now), verdict, case.excerpt)
        return Scan(mail_id, verdict, edits, refuse, case.excerpt, recipients, seconds, trace)

    def remember(self, scan: Scan, outcome: Outcome = "delivered", queued_as: str = "") -> None:
        """Once for each scan, when its fate is known. `queued_as` is the next hop's queue id."""
        verdict, excerpt = scan.verdict, scan.excerpt
        queue_id = scan.trace.queue_id or queued_as  # before the queue, the MTA has no other
        queued_as = "" if queued_as == queue_id else queued_as
        fate = outcome + (queue_id and f" queue_id={queue_id}") + (queued_as and f" queued_as={queued_as}")
        if verdict is None or excerpt is None:
            self.counters.add(Count.UNSCORED)
            self._log_mail(f"id={scan.id} verdict=none outcome={fate}")
            return
        self._log_mail(
            f"id={scan.id} verdict={verdict.label} score={verdict.score:.2f} reason={verdict.reason} "
            f"time={1000 * scan.seconds:.1f}ms outcome={fate}"
        )
        self.counters.time_scan(scan.seconds)
        self.counters.add(_UNDELIVERED.get(outcome, Count.SPAM if verdict.is_spam else Count.HAM))
        if not self._journal.add(lambda: self._arrival(scan, verdict, excerpt, outcome, queue_id, queued_as)):
            self.counters.add(Count.UNREMEMBERED)
        if outcome == "delivered" and excerpt.authentication and not verdict.is_spam:
            self._journal.add_contacts(self._hearing.contacts_of(excerpt, scan.users, time_of(scan.id)))

    def _arrival(
        self, scan: Scan, verdict: Verdict, excerpt: Excerpt, outcome: Outcome, queue_id: str, queued_as: str
    ) -> Arrival:
        direct_first = sorted(scan.recipients.values(), key=lambda x: bool(x.sent_to))
        users, sent_to = recipient_columns({x.user: x.sent_to for x in direct_first})
        mail = Mail(
            id=scan.id,
            sender=excerpt.sender[:200],
            users=users,
            subject=excerpt.subject,
            label=verdict.label,
            score=verdict.score,
            reason=str(verdict.reason),
            outcome=outcome,
            trial=self.settings.tagging.trial,
            folded_name=fold(excerpt.sender_name),
            message_id=fold(excerpt.message_id),
            client=scan.trace.client,
            queue_id=queue_id,
            queued_as=queued_as,
            clues=verdict.scores.strongest if verdict.scores else b"",
            sent_to=sent_to,
        )
        return Arrival(mail, pack_excerpt(excerpt), sketch(excerpt) if outcome == "delivered" else None)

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
        teacher = self.user_of(user) if user else None
        return self._counted(lambda: self._feedback.tell(raw, label, teacher))

    def user_of(self, login: str) -> str:
        return self.users.of_login(login, home_domain(self.settings))

    def _counted(self, teach: Callable[[], T]) -> T:
        try:
            self._journal.flush()
            result = teach()
            self._mirror.refresh(self.clock.now())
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
            now, recipients = self.clock.now(), tuple(map(normal, envelope.recipients[:100]))
            contacts = list(contacts_of_sent(user, recipients, provenance, now))
            self._mirror.contacts.add(x for x in contacts if x.tie is Tie.SENT)  # a bounce can come at once
            self._journal.add(Sent(now, user, recipients, answers))
            self._journal.add_contacts(contacts)

    @property
    def tags_to_remove(self) -> tuple[str, ...]:
        """From the Subject of outbound replies. In a trial a tag is another filter's."""
        return () if self.settings.tagging.trial else self.settings.tags

    @property
    def is_ready(self) -> bool:
        """Whether the model knows enough to tag mail."""
        return self._judge.on_one_model(lambda model: model.ready)

    def explain(self, excerpt: Excerpt, users: tuple[str, ...] = (), mail: Mail | None = None) -> Explanation:
        """`mail` is given for a remembered message, whose excerpt has its context already."""
        self._mirror.refresh(self.clock.now())
        sent_to = mail.recipients if mail else {}
        recipients = [recipient(self.users, user, sent_to.get(user, "")) for user in users] or [ANYONE]
        if mail:
            cases = [Case(excerpt, "", x, mail.client) for x in recipients]
        else:
            cases = self._judge.cases(Case(excerpt), recipients)
        return self._judge.on_one_model(lambda model: self._explainer.explain(model, cases, mail))

    def overview(self, days: int) -> Overview:
        return overview(self.settings, self._store, self.clock.now(), days)

    def score_bands(self, since: float) -> dict[tuple[int, bool], int]:
        return score_bands(self.settings, self._store, since)

    def standing(self) -> Standing:
        return standing(self.settings, self._store, self.clock.now())

    def database_state(self) -> Literal["up", "full"]:
        """Raises StoreUnavailable if it cannot be read. Only SQLite's disk can be seen from here."""
        self._store.feed.head()
        path = self._store.database.path
        return "full" if path and shutil.disk_usage(path.parent).free < FULL_BELOW_BYTES else "up"

    def sync(self) -> None:
        """Writes remembered mail, and reads others' lessons."""
        try:
            self._mirror.refresh(self.clock.now())
        finally:
            if self._peers:
                self._peers.answer_after(self._journal.flush)
            else:
                self._journal.flush()

    def leave(self) -> None:
        """After the last `sync`, so that no other worker waits for this one."""
        if self._peers:
            self._peers.leave()
