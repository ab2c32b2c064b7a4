"""When the filter hears a message's true label. Nothing else in a replay shows it one."""

import random
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spamd.evaluate.sample import Sample
from spamd.evaluate.simulation import MESSAGES_A_DAY, Delivered, Simulation
from spamd.failures import ReportRefused, TooManyReports
from spamd.lesson import HAM, SPAM, Source
from spamd.model.model import Scores
from spamd.service.scan.verdict import Verdict

IMPORTED = 200  # of each label
DELAY = MESSAGES_A_DAY


@dataclass(frozen=True, slots=True)
class Regime:
    """`immediate` teaches every label; `reported` imports first, and `cold` does not."""

    name: str
    reported: float = 0.5  # the share of mistakes that the user reports
    wrong: float = 0.0  # the share of reports that call a right verdict a mistake
    users: int = 1

    def recipient(self, position: int) -> int:
        """Mail is dealt at random, and apart from which mistakes are reported."""
        return random.Random(position).randrange(self.users)

    def is_reported(self, position: int) -> bool:
        """The same positions for every filter, so that results can be compared."""
        return zlib.crc32(str(position).encode()) % 1000 < round(1000 * self.reported)

    def divide(self, corpus: Sequence[Sample]) -> tuple[list[Sample], list[int]]:
        """What is imported beforehand, and the positions that are scored."""
        seen: Counter[str] = Counter()
        imported, scored = [], []
        for position, sample in enumerate(corpus):
            seen[sample.label] += 1
            if self.name == "reported" and seen[sample.label] <= IMPORTED:
                imported.append(sample)
            else:
                scored.append(position)
        return imported, scored


@dataclass(frozen=True, slots=True)
class Outcome:
    position: int
    label: str  # the true one
    verdict: Verdict
    scores: Scores


@dataclass(frozen=True, slots=True)
class _Report:
    due: int  # the step before which it is sent
    delivered: Delivered
    label: str
    is_wrong: bool = False


class SimulatedUser:
    """Stands for all users, who report some mistakes, a day late, and now and then make one."""

    def __init__(self, site: Simulation, regime: Regime) -> None:
        self.counts = dict.fromkeys(("accepted", "refused", "wrong"), 0)
        self._site, self._regime = site, regime
        self._waiting: deque[_Report] = deque()
        self._blunders_owed = 0.0

    def read(self, step: int, outcome: Outcome, delivery: Delivered) -> None:
        if outcome.verdict.label != outcome.label:
            if self._regime.is_reported(outcome.position):
                self._waiting.append(_Report(step + DELAY, delivery, outcome.label))
                self._blunders_owed += self._regime.wrong / (1 - self._regime.wrong)
        elif self._blunders_owed >= 0.5:
            opposite = SPAM if outcome.label == HAM else HAM
            self._waiting.append(_Report(step + DELAY, delivery, opposite, is_wrong=True))
            self._blunders_owed -= 1

    def send_due(self, step: int) -> None:
        while self._waiting and (report := self._waiting[0]).due <= step:
            try:
                self._site.report(report.delivered, report.label)
                self.counts["accepted"] += 1
                self.counts["wrong"] += report.is_wrong
            except TooManyReports:
                return  # the MTA tries again
            except ReportRefused:
                self.counts["refused"] += 1
            self._waiting.popleft()


def replay(
    corpus: Sequence[Sample], regime: Regime, site: Simulation, reporter: SimulatedUser
) -> Iterator[Outcome]:
    imported, scored = regime.divide(corpus)
    site.teach(((x.label, site.service.read(x.raw())) for x in imported), Source.IMPORT)
    for step, position in enumerate(scored):
        site.tick()
        reporter.send_due(step)
        sample = corpus[position]
        delivery = site.deliver(sample.raw(), regime.recipient(position))
        outcome = Outcome(position, sample.label, delivery.verdict, delivery.scores)
        yield outcome
        if regime.name == "immediate":
            site.teach([(sample.label, delivery.excerpt)], Source.ADMIN)
        else:
            reporter.read(step, outcome, delivery)
