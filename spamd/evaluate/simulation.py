"""A site: the production service, on a database in memory and a simulated clock."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from spamd.config.settings import Label, Settings
from spamd.failures import Failure
from spamd.lesson import DAY, Source
from spamd.mail.edits.splicing import splice
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Scores
from spamd.service.clock import SimulatedClock
from spamd.service.envelope import Envelope
from spamd.service.scan.reading import make_lesson
from spamd.service.scan.verdict import Verdict
from spamd.service.standalone import Standalone
from spamd.service.users.names import home_domain
from spamd.store.store import IN_MEMORY, open_store

START = 1_800_000_000.0
MESSAGES_A_DAY = 100
_CORRESPONDENT = "correspondent@elsewhere.invalid"  # in no corpus, so writing to it gives no label away


@dataclass(frozen=True, slots=True)
class Delivered:
    raw: bytes  # as it reached the mailbox
    user: int
    excerpt: Excerpt
    verdict: Verdict
    scores: Scores


def for_simulation(settings: Settings, labels: Iterable[str]) -> Settings:
    """The same behaviour, with these labels too, and cut off from the site's database."""
    unknown = sorted(set(labels) - set(settings.label_names))
    further = {label: Label(address=f"label-{number}") for number, label in enumerate(unknown)}
    return msgspec.structs.replace(settings, database=IN_MEMORY, workers=1, labels=settings.labels | further)


class Simulation:
    """Each user reads all their mail, and writes one message a day."""

    def __init__(self, settings: Settings, labels: Iterable[str] = (), users: int = 1) -> None:
        self.settings = for_simulation(settings, labels)
        self.store = open_store(self.settings.database)
        self._clock = SimulatedClock(START)
        self._site = Standalone(self.settings, self.store, self._clock)
        self.service = self._site.service
        domain = home_domain(self.settings) or "example.com"
        self.users = [f"user{number or ''}@{domain}" for number in range(users)]
        self._addresses = {
            label: name if "@" in name else f"{name}@{domain}"
            for name, label in self.settings.feedback_names.items()
        }
        self._ticks = 0

    def close(self) -> None:
        self.store.close()

    def tick(self) -> None:
        """Lets the time between two messages pass."""
        self._ticks += 1
        self._clock.time = START + DAY * self._ticks / MESSAGES_A_DAY
        if self._ticks % MESSAGES_A_DAY == 0:
            for user in self.users:
                letter = f"From: {user}\r\nTo: {_CORRESPONDENT}\r\nSubject: Hello\r\n\r\nHello.\r\n"
                self.service.sent(letter.encode(), Envelope(user, (_CORRESPONDENT,), trusted=True))
            self._site.keep_house()

    def deliver(self, raw: bytes, user: int = 0) -> Delivered:
        scan = self.service.scan(raw, Envelope("", (self.users[user],)))
        if scan.verdict is None or scan.verdict.scores is None or scan.excerpt is None:
            raise Failure("a message could not be scored")
        self.service.remember(scan)
        delivered = b"".join(splice(raw, scan.edits))
        return Delivered(delivered, user, scan.excerpt, scan.verdict, scan.verdict.scores)

    def teach(self, labelled: Iterable[tuple[str, Excerpt]], source: Source) -> None:
        """As `spamd learn` and `spamd import` do."""
        now = self._clock.now()
        self.store.lessons.append([make_lesson(excerpt, label, source, now) for label, excerpt in labelled])
        self._site.catch_up()

    def reply(self, delivered: Delivered) -> None:
        user, to = self.users[delivered.user], delivered.excerpt.sender
        letter = f"From: {user}\r\nTo: {to}\r\nIn-Reply-To: <{delivered.excerpt.message_id}>\r\n\r\nYes.\r\n"
        self.service.sent(letter.encode(), Envelope(user, (to,), trusted=True))
        self._site.catch_up()

    def report(self, delivered: Delivered, label: str) -> None:
        """The user forwards the message as an attachment. Raises what the service raises."""
        if label not in self._addresses:
            raise Failure(f"the settings give {label} no feedback address")
        user, address = self.users[delivered.user], self._addresses[label]
        self.service.report(_forward(delivered.raw, user, address), Envelope(user, (address,), trusted=True))
        self._site.catch_up()


def _forward(original: bytes, sender: str, recipient: str) -> bytes:
    boundary = secrets.token_hex(16)
    head = (
        f"From: {sender}\r\nTo: {recipient}\r\nSubject: Fwd: wrong verdict\r\nMIME-Version: 1.0\r\n"
        f'Content-Type: multipart/mixed; boundary="{boundary}"\r\n\r\n'
        f"--{boundary}\r\nContent-Type: text/plain\r\n\r\nSee the attachment.\r\n"
        f"--{boundary}\r\nContent-Type: message/rfc822\r\n\r\n"
    )
    return head.encode() + original + f"\r\n--{boundary}--\r\n".encode()
