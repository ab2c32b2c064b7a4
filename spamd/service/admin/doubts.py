"""The queue of mail that is most worth a lesson: near the threshold, untaught, and one row for all copies."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from spamd.likeness.copy_key import copy_key
from spamd.likeness.gist import gist
from spamd.likeness.identity import identity
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.excerpt import Excerpt
from spamd.service.scan.verdict import Reason
from spamd.store.records import Mail
from spamd.store.search import Search
from spamd.store.store import Store

# So many of the least certain messages are read for copies: the first, or if they fill too few rows the next.
DEPTHS = (300, 20_000)
_BATCH = DEPTHS[0]
_COMPARED = 4
_BY_POLICY = (Reason.ALLOWED, Reason.BLOCKED, Reason.EXEMPT, Reason.GTUBE)  # no lesson changes these


@dataclass(slots=True, eq=False)
class Doubt:
    mail: Mail  # the least certain of its copies
    copies: int = 0
    is_taught: bool = False  # any of them


def least_certain(store: Store, since: float, threshold: float, rows: int) -> list[Doubt]:
    search, queue, read = Search(since=since), _Queue(store), 0
    for depth in DEPTHS:
        found = store.history.search(search, depth - read, read, threshold)
        for start in range(0, len(found), _BATCH):
            queue.add(found[start : start + _BATCH])
            if len(queue.untaught) >= rows:
                return queue.untaught[:rows]
        if (read := read + len(found)) < depth:
            break
    return queue.untaught


class _Queue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._doubts: list[Doubt] = []
        self._same: dict[Hashable, Doubt] = {}
        self._near: dict[str, NearCopies[int]] = defaultdict(lambda: NearCopies(_COMPARED))

    @property
    def untaught(self) -> list[Doubt]:
        return [doubt for doubt in self._doubts if not doubt.is_taught]

    def add(self, batch: Sequence[Mail]) -> None:
        known = self._store.mail.get(
            [x.id for x in batch if x.outcome != "deferred" and x.reason not in _BY_POLICY]
        )
        messages = [known[x.id] for x in batch if x.id in known]
        identities = [identity(excerpt) for _, excerpt in messages]
        taught = {x.identity for x in self._store.history.labelled(identities)}
        for (mail, excerpt), own in zip(messages, identities, strict=True):
            doubt = self._doubt_for(mail, excerpt)
            doubt.copies += 1
            doubt.is_taught |= own in taught

    def _doubt_for(self, mail: Mail, excerpt: Excerpt) -> Doubt:
        key = copy_key(excerpt)
        if (same := (key, gist(excerpt))) not in self._same:
            index, own = self._near[key], signature(excerpt)
            number = min(index.near(own), default=len(self._doubts))
            if number == len(self._doubts):
                index.add(own, number)
                self._doubts.append(Doubt(mail))
            self._same[same] = self._doubts[number]
        return self._same[same]
