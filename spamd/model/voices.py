"""How much one user's report may move the model that everyone shares."""

import msgspec

from spamd.lesson import Source
from spamd.model.readiness import FROM_ADMIN
from spamd.model.taste import name_hash

# A report contradicts the shared model if the model's log-odds for its label are below these.
DISSENT_ON_SPAM, DISSENT_ON_HAM = -2.0, -4.0
# The weight of a user's first contradiction grows with the number of users who report, up to a limit.
CONTRADICTION_PER_USER, MOST_CONTRADICTION = 0.015, 0.15
TRUSTED, DISTRUSTED = 0.35, 0.55  # shares of a user's latest reports that contradict
# A site's only user is heard in full once their mail has been seen to flow, unless nearly all contradicts.
SETTLED_IN, ONLY_USER_DISTRUSTED = 20, 0.75
BURST_HALF_LIFE = 1800.0  # seconds
MAX_USERS = 20_000
_RECENCY = 0.15


class Record(msgspec.Struct, array_like=True, gc=False):
    share: float = DISTRUSTED - 0.02  # of the latest reports that contradicted; credit has to be earned
    contradictions: float = 0.0  # fading
    burst: float = 0.0  # reports of ham just before `burst_at`
    burst_at: float = 0.0


class Voices(msgspec.Struct):
    """Users are known by a hash of their name."""

    has_admin: bool = False
    users: list[int] = []  # the first two who taught
    inferred: int = 0  # lessons from silence and replies
    records: dict[int, Record] = {}

    def hear(self, source: Source, user: str | None) -> None:
        self.inferred += source.is_inferred
        if source in FROM_ADMIN or user is None:
            self.has_admin = True
        elif len(self.users) < 2 and name_hash(user) not in self.users:
            self.users.append(name_hash(user))

    @property
    def is_single(self) -> bool:
        return self.has_admin + len(self.users) < 2

    def weigh(self, user: str, support: float, is_ham: bool, time: float) -> float:
        """From 0 to 1. `support` is the shared model's log-odds for the reported label.

        It takes several users to overturn what the model is sure of, and someone who mostly contradicts
        it is not heard on close calls either.
        """
        record = self.records.pop(name_hash(user), None) or Record()
        self.records[name_hash(user)] = record
        if len(self.records) > MAX_USERS:
            del self.records[next(iter(self.records))]
        credit = min(1.0, max(0.0, (DISTRUSTED - record.share) / (DISTRUSTED - TRUSTED)))
        if is_ham:  # false positives are rare, so a run of them is one person's taste
            record.burst *= 0.5 ** (max(0, time - record.burst_at) / BURST_HALF_LIFE)
            record.burst, record.burst_at = record.burst + 1, time
            credit /= record.burst**2
        contradicts = support < (DISSENT_ON_HAM if is_ham else DISSENT_ON_SPAM)
        record.share += _RECENCY * (contradicts - record.share)
        record.contradictions += contradicts
        if len(self.users) == 1 and self.inferred >= SETTLED_IN and record.share < ONLY_USER_DISTRUSTED:
            return 1.0
        first = min(MOST_CONTRADICTION, CONTRADICTION_PER_USER * len(self.records))
        return min(credit, first / record.contradictions**2) if contradicts else credit

    def fade(self, factor: float) -> None:
        for record in self.records.values():
            record.contradictions *= factor**12  # twelve times as fast as evidence
