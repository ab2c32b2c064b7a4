"""How the filter is doing, from the database alone: no model is loaded."""

import bisect
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from spamd.config.settings import Settings
from spamd.features.starter import has_starter
from spamd.lesson import HAM, Source
from spamd.model.readiness import needs
from spamd.store.remembered import HIGHEST_BAND, LOWEST_BAND
from spamd.store.store import Store

HOUR = 3600
SCORE_BANDS = range(LOWEST_BAND, HIGHEST_BAND + 1)


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    messages: int = 0
    tagged: int = 0  # delivered, and marked as spam
    refused: int = 0  # by us or by the next hop
    spam_in_trial: int = 0  # would have been tagged
    misses: int = 0  # messages let through, and then called spam
    false_positives: int = 0

    @property
    def error_rate(self) -> float:
        """Reports may be about earlier mail, so they can outnumber a quiet period's messages."""
        return min((self.misses + self.false_positives) / self.messages, 1) if self.messages else 0.0

    @property
    def tagged_share(self) -> float:
        return self.tagged / self.messages if self.messages else 0.0


@dataclass(frozen=True, slots=True)
class Knowledge:
    lessons: dict[str, int]  # in force, by label
    sources: dict[str, int]
    needs: dict[str, int]  # further lessons of ham and of spam, before the model may tag mail
    database_bytes: int


@dataclass(frozen=True, slots=True)
class Overview:
    total: Period
    before: Period  # the one of the same length that ends where `total` starts
    periods: list[Period]  # oldest first, with no gaps
    is_hourly: bool
    drifts: list[tuple[float, float]]  # (time, error rate since)
    knowledge: Knowledge


@dataclass(frozen=True, slots=True)
class Standing:
    """What a monitor asks of the database."""

    day: Period
    last_drift: float  # 0 if there was none
    knowledge: Knowledge


def knowledge(settings: Settings, store: Store) -> Knowledge:
    lessons, sources = Counter(dict.fromkeys(settings.label_names, 0)), Counter(dict.fromkeys(Source, 0))
    in_force = store.lessons.in_force()
    for (label, source), count in in_force.items():
        lessons[label] += count
        sources[source] += count
    by_source = {source.value: count for source, count in sources.items()}
    others = sum(lessons[label] for label in settings.label_names if label != HAM)
    needed = needs(has_starter(settings), lessons[HAM], others)
    return Knowledge(dict(lessons), by_source, needed, store.database.size())


def overview(settings: Settings, store: Store, now: float, days: int) -> Overview:
    """One day is the last 24 hours, by the hour. More are local calendar days, up to today."""
    starts = _hours(now, 48) if days == 1 else _days(now, 2 * days)
    counts, half = _counts(store, starts, settings.junk_labels), len(starts) // 2
    return Overview(
        total=Period(starts[half], **sum(counts[half:], Counter())),
        before=Period(starts[0], **sum(counts[:half], Counter())),
        periods=[Period(start, **count) for start, count in zip(starts, counts, strict=True)][half:],
        is_hourly=days == 1,
        drifts=store.history.drifts(starts[half]),
        knowledge=knowledge(settings, store),
    )


def standing(settings: Settings, store: Store, now: float) -> Standing:
    view = overview(settings, store, now, days=1)
    return Standing(view.total, max((when for when, _ in store.history.drifts(0)), default=0), view.knowledge)


def score_bands(settings: Settings, store: Store, since: float) -> dict[tuple[int, bool], int]:
    """Messages by their score, rounded down, and by whether the verdict was spam."""
    junk, bands = settings.junk_labels, Counter[tuple[int, bool]]()
    for band, label, messages in store.history.bands(since):
        bands[band, label in junk] += messages
    return bands


def _counts(store: Store, starts: list[float], junk: Collection[str]) -> list[Counter[str]]:
    """The figures of each period. The last has no end, since another node's clock may be a little ahead."""
    counts = [Counter[str]() for _ in starts]
    for x in store.history.volume(starts[0]):
        count = counts[bisect.bisect(starts, x.time) - 1]
        count["messages"] += x.messages
        if x.fate == "refused":
            count["refused"] += x.messages
        elif x.label in junk:
            count["spam_in_trial" if x.fate == "trial" else "tagged"] += x.messages
    for when, is_miss in store.history.mistakes(starts[0], junk):
        counts[bisect.bisect(starts, when) - 1]["misses" if is_miss else "false_positives"] += 1
    return counts


def _hours(now: float, hours: int) -> list[float]:
    latest = datetime.fromtimestamp(now).replace(minute=0, second=0, microsecond=0).timestamp()
    return [latest - back * HOUR for back in range(hours - 1, -1, -1)]


def _days(now: float, days: int) -> list[float]:
    today = date.fromtimestamp(now)
    return [datetime.combine(today - timedelta(back), time()).timestamp() for back in range(days - 1, -1, -1)]
