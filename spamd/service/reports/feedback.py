"""Turns a report into lessons. Everything here blocks, and is committed before it returns."""

import logging
from collections.abc import Callable

from spamd.config.settings import Settings
from spamd.failures import ReportRefused, TooManyReports
from spamd.forwards.head import ReportHead, read_head
from spamd.forwards.matching import Original, find_original, find_originals
from spamd.forwards.report import read_report
from spamd.lesson import Source
from spamd.likeness.identity import identity
from spamd.mail.edits.spam_id import spam_id_of
from spamd.service.clock import Clock
from spamd.service.envelope import Envelope
from spamd.service.reports import receipts
from spamd.service.reports.mailbox import Mailbox, Mailboxes
from spamd.service.reports.peers import Peers
from spamd.service.reports.receipts import Receipt
from spamd.service.reports.reporters import Ignored, Reporter, Reporters
from spamd.service.scan.reading import Reader, is_empty, make_lesson
from spamd.service.users.addresses import Addresses, FeedbackAddress
from spamd.store.log.lessons import Selection
from spamd.store.records import ADMIN
from spamd.store.store import Store

log = logging.getLogger(__name__)

_NOT_LEARNED = "Received, but not learned"


class Feedback:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        addresses: Addresses,
        mailboxes: Mailboxes,
        clock: Clock,
        peers: Peers | None,
    ) -> None:
        self._settings = settings.feedback
        self._store, self._addresses, self._clock = store, addresses, clock
        self._read, self._reporters = Reader(settings), Reporters(settings, store, addresses)
        self._junk = settings.junk_labels
        self._mailboxes, self._peers = mailboxes, peers

    def report(self, raw: bytes, envelope: Envelope) -> Receipt:
        targets = [x for x in map(self._addresses.parse, envelope.recipients) if x]
        head = read_head(raw)
        try:
            reporter = self._reporters.of(head, envelope, targets[0])
            text = self._learn(head, targets, reporter)
        except Ignored as reason:
            log.info("report ignored: %s", reason)
            return Receipt(_NOT_LEARNED)
        except ReportRefused as refusal:
            if reporter.may_bounce:
                raise
            log.info("report from %s ignored: %s", reporter.user, refusal)
            text = f"{_NOT_LEARNED}. {refusal}"
        if not self._settings.acknowledge or "@" not in reporter.user or reporter.is_revoked:
            return Receipt(text)
        now = self._clock.now()
        return Receipt(text, receipts.acknowledgement(reporter.user, targets[0].domain, text, now))

    def _learn(self, head: ReportHead, targets: list[FeedbackAddress], reporter: Reporter) -> str:
        label, user = targets[0].label, reporter.user
        if reporter.is_revoked:
            raise ReportRefused(receipts.REVOKED)
        if any(target.label != label for target in targets):
            raise ReportRefused(receipts.TWO_LABELS)
        report = read_report(head, self._read)
        originals, mailbox = self._match(user, lambda mailbox: find_originals(report, mailbox))
        if reporter.is_doubtful and not (originals and all(original.id for original in originals)):
            raise Ignored("it is inbound mail that a rule passed on, and does not show whose rule")
        if label not in self._junk and any(self._addresses.is_lured_by(x.excerpt, label) for x in originals):
            raise ReportRefused(receipts.LURED)
        self._teach(originals, mailbox, label, user)
        return receipts.learned(label, [original.id for original in originals])

    def tell(self, raw: bytes, label: str | None, user: str | None) -> bool:
        """A whole message, from a user or else from the admin. No label takes the lesson back."""
        excerpt, teacher = self._read(raw), user or ADMIN
        if is_empty(excerpt):
            raise ReportRefused("The message is empty")
        originals, mailbox = self._match(teacher, lambda box: [find_original(excerpt, spam_id_of(raw), box)])
        if label is not None:
            return self._teach(originals, mailbox, label, teacher)
        self._spend(teacher, 1)
        selection = Selection(self._store.lessons.about([identity(originals[0].excerpt)]), teacher)
        return self._store.lessons.take_back(selection) > 0

    def _match(self, user: str, find: Callable[[Mailbox], list[Original]]) -> tuple[list[Original], Mailbox]:
        originals = find(mailbox := self._mailboxes.of(user))
        if self._peers and user != ADMIN and not (originals and all(x.id for x in originals)):
            self._peers.have_written()
            originals = find(mailbox := self._mailboxes.of(user))
        return originals, mailbox

    def _spend(self, teacher: str, reports: int) -> None:
        burst, rate = self._settings.burst, self._settings.per_hour / 3600
        if teacher != ADMIN and not self._store.people.spend(
            teacher, reports, self._clock.now(), burst, rate
        ):
            raise TooManyReports(receipts.TOO_MANY)

    def _teach(self, originals: list[Original], mailbox: Mailbox, label: str, teacher: str) -> bool:
        self._spend(teacher, max(1, len(originals)))
        if not originals:
            raise ReportRefused(receipts.NOTHING_USABLE)
        now, source = self._clock.now(), Source.ADMIN if teacher == ADMIN else Source.REPORT
        if teacher != ADMIN:
            self._store.people.note({teacher: now}, {})
        lessons = []
        for original in originals:
            mail = mailbox.seen.get(original.id or "")
            lesson = make_lesson(original.excerpt, label, source, now, teacher, mail)
            if mail and (reached := mailbox.recipient_of(mail)):
                lesson = lesson._replace(
                    owner="" if reached.user == teacher else reached.user, shared=reached.shared
                )
            lessons.append(lesson)
        added = self._store.lessons.append(lessons)
        matched = ",".join(x.id or "unmatched" for x in originals)
        log.info("report from=%s label=%s new=%d originals=%s", teacher or "admin", label, added, matched)
        return added > 0
