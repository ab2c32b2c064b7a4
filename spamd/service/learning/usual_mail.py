"""Which of a user's mail came in its usual amounts, so that a flood from a stranger teaches nothing."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamd.lesson import DAY
from spamd.likeness.sketch import FIRST_TEXT_ANCHOR, SENDER
from spamd.store.records import time_of

GROWTH = 3  # times the usual number that is still no flood
FLOOD_SLACK = 50  # messages a day on top of that


class Usual(NamedTuple):
    id: str
    is_regular: bool  # its sender wrote on another day too


class _Days:
    """Counts things by day, and knows each one's usual number on the other days."""

    def __init__(self, days: list[int]) -> None:
        self._span = range(min(days), max(days) + 1)
        self.counts: dict[int, Counter[int]] = defaultdict(Counter)

    def usual(self, thing: int, day: int, quantile: float = 0.5) -> int:
        others = sorted(self.counts[thing][x] for x in self._span if x != day)
        return others[int(quantile * len(others))] if others else 0

    def within(self, things: list[int], days: list[int], allowance: int) -> list[bool]:
        """Whether each is among the day's first `allowance` of its kind, or more if more are usual."""
        ranks = []
        for thing, day in zip(things, days, strict=True):
            self.counts[thing][day] += 1
            ranks.append(self.counts[thing][day])
        return [
            rank <= allowance or not thing or rank <= GROWTH * self.usual(thing, day)
            for thing, day, rank in zip(things, days, ranks, strict=True)
        ]


def usual_mail(index: NDArray[np.void], per_sender: int) -> list[Usual]:
    """From all of a user's remembered mail, in order of arrival. Texts that open alike are a campaign."""
    if not len(index):
        return []
    index = index[index["id"].argsort()]
    ids = [x.decode() for x in index["id"].tolist()]
    days = [int(time_of(x) // DAY) for x in ids]
    senders, openings = index["anchors"][:, [SENDER, FIRST_TEXT_ANCHOR]].T.tolist()
    by_sender = _Days(days)
    caps = zip(
        by_sender.within(senders, days, per_sender),
        _Days(days).within(openings, days, per_sender),
        strict=True,
    )
    kept = [(n, by_sender.counts[senders[n]].keys()) for n, within in enumerate(caps) if all(within)]
    floods = _floods([days[n] for n, _ in kept], days, 0.5)
    # New senders are compared with a quiet day, so that a long flood is slow to become the usual.
    floods |= _floods([days[n] for n, wrote in kept if len(wrote) == 1], days, 0.2)
    # On such a day, only senders who also write on ordinary days count.
    return [Usual(ids[n], len(wrote) > 1) for n, wrote in kept if wrote - floods]


def _floods(arrivals: list[int], days: list[int], quantile: float) -> set[int]:
    volume = _Days(days)
    volume.counts[0].update(arrivals)
    limits = {day: GROWTH * volume.usual(0, day, quantile) + FLOOD_SLACK for day in set(arrivals)}
    return {day for day, limit in limits.items() if volume.counts[0][day] > limit}
