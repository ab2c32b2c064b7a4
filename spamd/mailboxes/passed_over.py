"""Keeps count of what was not read, so that a command can say so."""

from collections import Counter

from spamd.failures import BadInput
from spamd.mailboxes.packing import DBOX, ENCRYPTED

EMPTY = "empty"
NOT_MAIL = "not mail"
DISCARDED = "deleted or a draft"
_LOCKED = (ENCRYPTED, DBOX)


class PassedOver:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()  # by reason
        self._first: dict[str, str] = {}

    def add(self, name: str, reason: str) -> None:
        self.counts[reason] += 1
        self._first.setdefault(reason, name)

    def update(self, other: "PassedOver") -> None:
        self.counts += other.counts
        self._first = other._first | self._first

    def sentences(self) -> list[str]:
        """One for each reason, but for those that `refuse_locked_mail` raises."""
        return [f"passed over {self._sentence(x)}" for x in self.counts if x not in _LOCKED]

    def refuse_locked_mail(self) -> None:
        """A job is not done while it leaves out mail that only Dovecot can read."""
        for reason in _LOCKED:
            if self.counts[reason]:
                raise BadInput(f"cannot read {self._sentence(reason)}")

    def _sentence(self, reason: str) -> str:
        more = self.counts[reason] - 1
        return f"{self._first[reason]}{f' and {more:,} more' if more else ''}: {reason}"
