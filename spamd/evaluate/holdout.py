"""How well stored mail will teach: its newest part, scored by a model that never saw it or a copy of it."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.evaluate.measures import interval
from spamd.evaluate.simulation import Simulation
from spamd.lesson import HAM, SPAM, Source
from spamd.likeness.letters import squeeze
from spamd.likeness.signature import HANDLES, hashes_of, nearness_to, signature
from spamd.mail.excerpt import Excerpt
from spamd.mailboxes.stored import Stored
from spamd.service.learning.mixing import interleave

HELD_OUT = 0.2
MOST_SCORED = 1000  # of each label; with MOST_TAUGHT it bounds the cost
MOST_TAUGHT = 1500
FEWEST_SCORED = 20
_BATCH = 100
_RIVALS = 30  # compared per hash, so that a footer common to all mail costs no more than linear time


@dataclass(frozen=True, slots=True)
class Rate:
    wrong: int
    scored: int
    percent: float
    low_percent: float  # the 95% interval
    high_percent: float

    @staticmethod
    def of(wrong: int, scored: int) -> "Rate":
        low, high = interval(wrong, scored)
        return Rate(wrong, scored, 100 * wrong / scored, 100 * low, 100 * high)


@dataclass(frozen=True, slots=True)
class Estimate:
    taught: int
    false_positives: Rate
    missed: Rate


class _Copies:
    """Knows the messages that were added, also under another sender or with small changes."""

    def __init__(self) -> None:
        self._short: set[bytes] = set()
        self._by_hash: dict[int, list[bytes]] = defaultdict(list)

    def add(self, excerpt: Excerpt) -> None:
        if own := signature(excerpt):
            for handle in hashes_of(own, HANDLES):
                self._by_hash[handle].append(own)
        else:
            self._short.add(_gist(excerpt))

    def __contains__(self, excerpt: Excerpt) -> bool:
        if not (own := signature(excerpt)):
            return _gist(excerpt) in self._short
        rivals = {x for handle in hashes_of(own, HANDLES) for x in self._by_hash.get(handle, [])[-_RIVALS:]}
        return any(map(nearness_to(own), rivals))


def _gist(excerpt: Excerpt) -> bytes:
    return squeeze(excerpt.subject + excerpt.text)


def estimate(
    mail: Mapping[str, Sequence[Stored]],
    settings: Settings,
    progress: Callable[[int], object] = lambda count: None,
) -> Estimate | None:
    """`mail` is by label, oldest first. None if there is too little to tell."""
    cuts = {x: len(mail[x]) - min(MOST_SCORED, int(HELD_OUT * len(mail[x]))) for x in (HAM, SPAM)}
    with contextlib.closing(Simulation(settings)) as site:
        copies = _Copies()
        newest = {x: _distinct(mail[x][cut:], site, copies) for x, cut in cuts.items()}
        if min(map(len, newest.values())) < FEWEST_SCORED:
            return None
        older = interleave([(x, m) for m in mail[x][:cut][-MOST_TAUGHT:]] for x, cut in cuts.items())
        for start in range(0, len(older), _BATCH):
            batch = [(label, site.service.read(x.read())) for label, x in older[start : start + _BATCH]]
            site.teach((pair for pair in batch if pair[1] not in copies), Source.IMPORT)
            progress(len(batch))
        if not site.service.is_ready:
            return None
        rates = []
        for label, messages in newest.items():
            wrong = sum(site.deliver(x.read()).verdict.is_spam != (label == SPAM) for x in messages)
            rates.append(Rate.of(wrong, len(messages)))
            progress(len(messages))
        return Estimate(site.store.lessons.count(), *rates)


def _distinct(messages: Sequence[Stored], site: Simulation, copies: _Copies) -> list[Stored]:
    """One of each campaign: copies stand or fall together, and would make the interval look narrow."""
    kept = []
    for message in messages:
        excerpt = site.service.read(message.read())
        if excerpt not in copies:
            kept.append(message)
        copies.add(excerpt)
    return kept
