"""How accuracy holds up under sorted and sparse teaching, and against disguised and padded spam.

    python -m bench.robustness CORPORA PART

Each trial learns from a random half of the part, and scores the other half.
"""

import random

from bench.unseen import mail_of, options, settings_without
from spamd.evaluate.measures import Measures
from spamd.features.extract import Extractor
from spamd.lesson import HAM, SPAM
from spamd.mail.reader import read_excerpt
from starter.corpora import PublicMail
from tests.rigs.classroom import Classroom, Labelled, drawn, heading, row
from tests.rigs.disguises import DISGUISES, PADDINGS, disguised

DRAWS = 4
MOST = 4000  # messages


class Trials:
    def __init__(self, mail: list[PublicMail], extractor: Extractor) -> None:
        mail, self._extractor = random.Random(0).sample(mail, min(len(mail), MOST)), extractor
        self._seen, self._unseen = mail[::2], mail[1::2]
        self._taught, self._tests = (
            [(x.label, extractor.extract(x.excerpt)) for x in half] for half in (self._seen, self._unseen)
        )

    def _room(self, lessons: list[Labelled]) -> Classroom:
        return Classroom(typical=self._extractor.typical_good_mail).teach(lessons)

    def lessons(self) -> None:
        heading("Lessons", "False positives", "Missed")
        _row("Mixed", [self._room(self._taught).examine(self._tests)])
        for first, then in ((SPAM, HAM), (HAM, SPAM)):
            lessons = sorted(self._taught, key=lambda x: x[0] == then)
            _row(f"All {first}, then all {then}", [self._room(lessons).examine(self._tests)])
        for hams, spams in ((10, 10), (10, 200), (50, 400), (200, 10)):
            rooms = (self._room(drawn(self._taught, hams, spams, seed)) for seed in range(DRAWS))
            _row(f"{hams} ham, {spams} spam", [room.examine(self._tests) for room in rooms])

    def disguises(self) -> None:
        room, spam = self._room(self._taught), [x.excerpt for x in self._unseen if x.label == SPAM][:500]
        good = [word for x in self._seen if x.label == HAM for word in x.excerpt.text.split()]
        heading("Disguise", "Recall")
        for name, disguise in (DISGUISES | PADDINGS).items():
            chance = random.Random(0)
            excerpts = (read_excerpt(disguised(x, disguise, good, chance)) for x in spam)
            row(name, f"{sum(room.tags(self._extractor.extract(x)) for x in excerpts) / len(spam):.1%}")


def _row(name: str, found: list[Measures]) -> None:
    wrong = sum(x.false_positives for x in found) / sum(x.ham for x in found)
    row(name, f"{wrong:.1%}", f"{sum(x.missed for x in found) / sum(x.spam for x in found):.1%}")


if __name__ == "__main__":
    given = options(__doc__)
    features = settings_without(given.corpora, given.part).features
    trials = Trials(mail_of(given.corpora, given.part), Extractor(features))
    trials.lessons()
    trials.disguises()
