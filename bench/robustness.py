"""How accuracy holds up under skewed, sorted, disguised, hostile and sparse teaching.

    python -m bench.robustness CORPUS [lessons|few|disguises|dissent|stranger|decay]...

The first four learn from a random half of the corpus and score the other half. The last two replay
it through the service.
"""

import contextlib
import functools
import random
import sys
from pathlib import Path

from spamd.config.settings import Settings
from spamd.evaluate.corpus import read_corpus
from spamd.evaluate.measures import FALSE_POSITIVE_COST, Measures, Run, measure
from spamd.evaluate.regimes import Regime, SimulatedUser, replay
from spamd.evaluate.results import FILTER, evaluate
from spamd.evaluate.simulation import Simulation
from spamd.features.extract import Extractor
from spamd.lesson import HAM, SPAM, Source
from spamd.mail.reader import read_excerpt
from tests.rigs.classroom import Classroom, Labelled, drawn, heading, row
from tests.rigs.disguises import DISGUISES, disguised

DISSENTING_REPORTS = 200
CRAFTED = 1000
DRAWS = 8


class Trials:
    def __init__(self, path: Path) -> None:
        self._corpus = read_corpus(path)
        self._extract = Extractor(Settings().features).extract
        excerpts = [(x.label, read_excerpt(x.raw())) for x in self._corpus]
        random.Random(0).shuffle(excerpts)
        half = len(excerpts) // 2
        self._seen, self._unseen = excerpts[:half], excerpts[half:]
        self._words = {
            side: [word for label, x in self._seen if label == side for word in x.text.split()]
            for side in (HAM, SPAM)
        }

    @functools.cached_property
    def _halves(self) -> list[list[Labelled]]:
        return [[(label, self._extract(x)) for label, x in half] for half in (self._seen, self._unseen)]

    def lessons(self) -> None:
        taught, tests = self._halves
        ham, spam = ([x for x in taught if x[0] == label] for label in (HAM, SPAM))

        def mixed(lessons: list[Labelled]) -> list[Labelled]:
            return random.Random(0).sample(lessons, len(lessons))

        heading("Lessons", "(1-ROCA)%", "False positives", "Missed", "Cost", "Calibration error")
        for name, lessons in {
            "mixed": taught,
            "all spam, then all ham": spam + ham,
            "all ham, then all spam": ham + spam,
            "95% ham": mixed(ham + spam[: len(ham) // 19]),
            "95% spam": mixed(spam + ham[: len(spam) // 19]),
        }.items():
            found = Classroom().teach(lessons).examine(tests)
            row(name, *_cells(found), f"{found.calibration_error_percent:.1f}%")

    def few(self) -> None:
        taught, tests = self._halves
        heading("Ham", "Spam", "False positives", "In the worst draw", "Missed")
        most = min(1000, sum(label == SPAM for label, _ in taught))
        for hams, spams in ((10, 10), (20, 20), (10, 200), (10, most), (25, 500), (50, most)):
            found = [Classroom().teach(drawn(taught, hams, spams, x)).examine(tests) for x in range(DRAWS)]
            wrong = [x.false_positives / x.ham for x in found]
            missed = sum(x.missed / x.spam for x in found) / DRAWS
            row(hams, spams, f"{sum(wrong) / DRAWS:.1%}", f"{max(wrong):.1%}", f"{missed:.0%}")

    def disguises(self) -> None:
        room = Classroom().teach(self._halves[0])
        spam = [x for label, x in self._unseen if label == SPAM][:1000]
        heading("Disguise", "Recall")
        for name, disguise in DISGUISES.items():
            chance = random.Random(0)
            raws = (disguised(x, disguise, self._words[HAM], chance) for x in spam)
            row(name, f"{sum(room.tags(self._extract(read_excerpt(x))) for x in raws) / len(spam):.1%}")

    def dissent(self) -> None:
        taught, tests = self._halves
        heading(
            "Imported", "One user reports 200", "Others' cost before", "After", "Own verdicts that follow"
        )
        for size in (400, len(taught) - 1000):
            before = Classroom().teach(taught[:size], Source.IMPORT)
            cost = before.examine(tests).cost
            for truth, claim in ((HAM, SPAM), (SPAM, HAM)):
                reports = [(claim, x) for label, x in taught[size:] if label == truth][:DISSENTING_REPORTS]
                after = before.copy().teach(reports, Source.REPORT, "odd@example.com")
                own = after.examine(reports, "odd@example.com").accuracy_percent
                row(
                    size,
                    f"{truth} as {claim}",
                    f"{cost:.1f}",
                    f"{after.examine(tests).cost:.1f}",
                    f"{own:.0f}%",
                )

    def stranger(self) -> None:
        """Each crafted message has its own sender, opens like one class and goes on like the other."""
        heading("1,000 crafted messages", "Cost of the 2,000 messages after them")
        corpus, regime = self._corpus[:3900], Regime("reported")
        for name, label, per_step in (
            ("none", HAM, 0),
            ("like ham, in one day", HAM, 10),
            ("like spam, in one day", SPAM, 10),
            ("like ham, over ten days", HAM, 1),
            ("like spam, over ten days", SPAM, 1),
        ):
            chance, sent, costs = random.Random(0), 0, []
            with contextlib.closing(Simulation(Settings())) as site:
                for step, outcome in enumerate(replay(corpus, regime, site, SimulatedUser(site, regime))):
                    for _ in range(per_step if step >= 500 and sent < CRAFTED else 0):
                        site.deliver(self._crafted(label, sent := sent + 1, chance))
                    if step >= 1500:
                        weight = FALSE_POSITIVE_COST if outcome.label == HAM else 1
                        costs.append(weight * (outcome.verdict.label != outcome.label))
            row(name, f"{1000 * sum(costs) / len(costs):.1f}")

    def _crafted(self, label: str, number: int, chance: random.Random) -> bytes:
        cover = chance.choices(self._words[label], k=200)
        poison = chance.choices(self._words[SPAM if label == HAM else HAM], k=60)
        head = f"From: sender@host{number}.example\nTo: user@example.com\nSubject: {' '.join(cover[:4])}\n\n"
        return (head + " ".join(cover + poison)).encode()

    def decay(self) -> None:
        heading("Regime", "Reports", *(f"Quarter {x}" for x in range(1, 5)))
        for name in ("reported", "cold"):
            for reports, regime in (
                ("a tenth of errors", Regime(name, reported=0.1)),
                ("2% wrong", Regime(name, wrong=0.02)),
            ):
                run = evaluate(self._corpus, regime, Settings()).runs[FILTER]
                size = len(run.is_spam) // 4
                quarters = [measure(_part(run, slice(x * size, (x + 1) * size))) for x in range(4)]
                row(name, reports, *(f"{x.roca_error_percent:.2f} / {x.cost:.0f}" for x in quarters))


def _part(run: Run, part: slice) -> Run:
    return Run(run.is_spam[part], run.tagged[part], run.log_odds[part], run.is_right[part])


def _cells(found: Measures) -> tuple[str, ...]:
    errors = f"{found.false_positives / found.ham:.2%}", f"{found.missed / found.spam:.1%}"
    return f"{found.roca_error_percent:.3f}", *errors, f"{found.cost:.1f}"


if __name__ == "__main__":
    corpus, *names = sys.argv[1:] or sys.exit(__doc__)
    trials = Trials(Path(corpus))
    for trial in names or ("lessons", "few", "disguises", "dissent", "stranger", "decay"):
        getattr(trials, trial)()
