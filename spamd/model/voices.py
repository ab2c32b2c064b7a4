"""How much one user's report may move the model that everyone shares."""

import msgspec

from spamd.model.taste import name_hash

ADMIN = 0
DISSENT = 5.0  # log-odds against a report from which it contradicts the shared model
MAX_USERS = 20_000
_RECENCY = 0.1


class Record(msgspec.Struct, array_like=True, gc=False):
    share: float = 0.0  # of the user's latest reports that contradicted the model
    contradictions: float = 0.0  # fading


class Voices(msgspec.Struct):
    """Users are known by a hash of their name."""

    teachers: list[int] = []  # the first two
    records: dict[int, Record] = {}

    def hear(self, user: str | None) -> None:
        teacher = ADMIN if user is None else name_hash(user)
        if len(self.teachers) < 2 and teacher not in self.teachers:
            self.teachers.append(teacher)

    @property
    def is_single(self) -> bool:
        return len(self.teachers) < 2

    def weigh(self, user: str, support: float) -> float:
        """From 0 to 1. `support` is the shared model's log-odds for the reported label.

        All of a user's contradictions together weigh less than one lesson, so it takes several users to
        overturn what the model is sure of. Someone who mostly contradicts it is not heard on close calls.
        """
        record = self.records.pop(name_hash(user), None) or Record()
        self.records[name_hash(user)] = record
        if len(self.records) > MAX_USERS:
            del self.records[next(iter(self.records))]
        contradicts = support < -DISSENT
        record.share += _RECENCY * (contradicts - record.share)
        record.contradictions += contradicts
        credit = min(1.0, max(0.0, 2 - 4 * record.share))
        return credit / (1 + record.contradictions) ** 2 if contradicts else credit

    def fade(self, factor: float) -> None:
        for record in self.records.values():
            record.contradictions *= factor**12  # twelve times as fast as evidence
