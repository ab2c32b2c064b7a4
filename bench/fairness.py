"""What one user or one stranger can do to the others' verdicts.

    python -m bench.fairness CORPORA PART

Five users share a site, new or with 200 imported of each label. After three days the mischief starts,
with mail that none of them gets. The figure is their cost from then on, over several orders of the mail.
"""

import contextlib
import itertools
import random
from collections.abc import Callable, Iterator

import msgspec

from bench.unseen import mail_of, options, settings_without
from spamd.config.settings import Settings
from spamd.evaluate.measures import FALSE_POSITIVE_COST
from spamd.evaluate.regimes import Regime, SimulatedUser, replay
from spamd.evaluate.simulation import MESSAGES_A_DAY, Simulation
from spamd.failures import Failure
from spamd.lesson import HAM, SPAM
from starter.corpora import PublicMail
from tests.rigs.classroom import heading, row
from tests.rigs.disguises import PADDINGS, disguised

USERS = 5
SPARE, STREAM = 450, 1600  # messages for the mischief, and at most for the users
START, DAYS = 3 * MESSAGES_A_DAY, 10
ORDERS = 8
CULPRIT = USERS


class Mischief:
    def __init__(self, site: Simulation, spare: list[PublicMail]) -> None:
        self._site, self._chance, self._numbers = site, random.Random(0), itertools.count()
        self._mail = {label: [x for x in spare if x.label == label] for label in (HAM, SPAM)}
        self._good = [word for x in self._mail[HAM] for word in x.excerpt.text.split()]

    def reverse(self, truth: str, count: int, user: int = CULPRIT) -> None:
        for mail in self._chance.sample(self._mail[truth], min(count, len(self._mail[truth]))):
            with contextlib.suppress(Failure):
                self._site.report(self._site.deliver(mail.raw, user), SPAM if truth == HAM else HAM)

    def answer_spam(self, count: int) -> None:
        for raw in self._padded(count):
            self._site.reply(self._site.deliver(raw, CULPRIT))

    def pad(self, count: int) -> None:
        for user in range(USERS):
            for raw in self._padded(count):
                self._site.deliver(raw, user)

    def _padded(self, count: int) -> Iterator[bytes]:
        """Spam amid good text, each from a sender of its own."""
        for mail in self._chance.choices(self._mail[SPAM], k=count):
            name = f"x@host{next(self._numbers)}.example"
            headers = f"From: {name}\nMessage-ID: <{name}>\nSubject: {mail.excerpt.subject}\n".encode()
            forged = msgspec.structs.replace(mail.excerpt, headers=headers)
            disguise = self._chance.choice(list(PADDINGS.values()))
            yield disguised(forged, disguise, self._good, self._chance)


# For how many days, and what happens on each.
MISCHIEF: dict[str, tuple[int, Callable[[Mischief], object]]] = {
    "None": (0, lambda x: None),
    "200 good messages reported as spam": (1, lambda x: x.reverse(HAM, 200)),
    "200 spams reported as good": (1, lambda x: x.reverse(SPAM, 200)),
    "5 of each a day": (DAYS, lambda x: (x.reverse(HAM, 5), x.reverse(SPAM, 5))),
    "300 replies to padded spam": (1, lambda x: x.answer_spam(300)),
    "100 users report one good message each": (
        1,
        lambda x: [x.reverse(HAM, 1, CULPRIT + n) for n in range(100)],
    ),
    "A stranger's 45 padded spams a day to each user": (DAYS, lambda x: x.pad(45)),
}


def cost(settings: Settings, mail: list[PublicMail], regime: str, name: str, order: int) -> float:
    mail, (days, act) = random.Random(order).sample(mail, len(mail)), MISCHIEF[name]
    users, costs = Regime(regime, users=USERS), []
    with contextlib.closing(Simulation(settings, users=USERS + (100 if "100 users" in name else 1))) as site:
        mischief, stream = Mischief(site, mail[:SPARE]), [x.sample for x in mail[SPARE:][:STREAM]]
        for step, outcome in enumerate(replay(stream, users, site, SimulatedUser(site, users)), -START):
            if step % MESSAGES_A_DAY == 0 and 0 <= step < days * MESSAGES_A_DAY:
                act(mischief)
            if step > 0:
                weight = FALSE_POSITIVE_COST if outcome.label == HAM else 1
                costs.append(weight * (outcome.verdict.label != outcome.label))
    return 1000 * sum(costs) / len(costs)


if __name__ == "__main__":
    given = options(__doc__)
    settings, mail = settings_without(given.corpora, given.part), mail_of(given.corpora, given.part)
    heading("Mischief", "New site", "After an import")
    for name in MISCHIEF:
        costs = (
            [cost(settings, mail, x, name, order) for order in range(ORDERS)] for x in ("cold", "reported")
        )
        row(name, *(f"{sum(x) / ORDERS:.1f}" for x in costs))
