"""The real service in this process, on a database of its own and a simulated clock."""

import msgspec

from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.mail.edits.splicing import splice
from spamd.service.clock import SimulatedClock
from spamd.service.envelope import Envelope
from spamd.service.scan.reading import make_lesson
from spamd.service.standalone import Standalone
from spamd.store.store import open_store
from tests.rigs import letters
from tests.rigs.letters import USER

START = 1_800_000_000.0
# The starter tags `letters.pitch()` and `letters.spam(n)` by itself. With these settings the model tags
# nothing until it is trained, so a tag proves that a lesson or a list was heard.
NO_HINTS = {"features": {"hints": False}}


class Site(Standalone):
    """`Site(tmp_path, tagging={"subject": False})`. Hand `.service` to a door."""

    def __init__(self, folder, clock=None, **settings):
        self.settings = msgspec.convert({"database": f"sqlite:///{folder}/spamd.db", **settings}, Settings)
        self.store = open_store(self.settings.database)
        self.clock = clock or SimulatedClock(START)
        super().__init__(self.settings, self.store, self.clock)
        self.catch_up()

    def learn(self, label, *raws, source=Source.ADMIN):
        lessons = [make_lesson(self.service.read(raw), label, source, self.clock.now()) for raw in raws]
        added = self.store.lessons.append(lessons)
        self.catch_up()
        return added

    def train(self, each=60):
        """By the lessons alone, `letters.spam(n)` is then spam, and `letters.ham(n)` is ham."""
        for number in range(1000, 1000 + each):
            self.learn("ham", letters.ham(number), source=Source.IMPORT)
            self.learn("spam", letters.spam(number), source=Source.IMPORT)
        return self

    def verdict(self, raw, *to):
        return self.service.scan(raw, Envelope("sender@example.net", to or (USER,))).verdict

    def deliver(self, raw, *to):
        """The message as it reaches the mailbox."""
        scan = self.service.scan(raw, Envelope("sender@example.net", to or (USER,)))
        self.service.remember(scan)
        return b"".join(splice(raw, scan.edits))

    def report(self, raw, to="spam@example.com", sender=USER, **envelope):
        receipt = self.service.report(raw, Envelope(sender, (to,), **{"trusted": True, **envelope}))
        self.catch_up()
        return receipt

    def lessons(self):
        """In force, by label."""
        counts = {}
        for (label, _), count in self.store.lessons.in_force().items():
            counts[label] = counts.get(label, 0) + count
        return counts
