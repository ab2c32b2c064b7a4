"""How the filter is doing, from the database alone: no model is loaded."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.model.readiness import FROM_ADMIN, needs
from spamd.store.history import HOUR
from spamd.store.remembered import HIGHEST_BAND, LOWEST_BAND
from spamd.store.store import Store

SCORE_BANDS = range(LOWEST_BAND, HIGHEST_BAND + 1)


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    messages: int
    tagged: int
    misses: int  # reports of spam that was not tagged
    false_positives: int  # reports of good mail that was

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
    learned = {key: count for key, count in in_force.items() if key[0] in settings.label_names}
    needed = needs(settings.model, learned, store.history.span(FROM_ADMIN))
    return Knowledge(dict(lessons), by_source, needed, store.database.size())


def overview(settings: Settings, store: Store, now: float, days: int) -> Overview:
    """One day is the last 24 hours, by the hour. More are local calendar days, up to today."""
    starts = _hours(now) if days == 1 else _days(now, days)
    junk = settings.junk_labels
    messages, tagged, misses, false_positives = counts = [Counter[int]() for _ in range(4)]
    for tally in store.history.volume(starts[0]):
        messages[tally.hour] += tally.messages
        tagged[tally.hour] += tally.messages * (tally.label in junk)
    for x in store.history.corrections(starts[0]):
        if (x.label in junk) != (x.verdict in junk):
            (misses if x.label in junk else false_positives)[x.hour] += x.reports

    def period(start: float, end: float) -> Period:
        return Period(start, *(_between(count, start, end) for count in counts))

    ends = [*starts[1:], now + 2 * HOUR]  # another node's clock may be a little ahead
    return Overview(
        total=period(starts[0], ends[-1]),
        periods=list(map(period, starts, ends)),
        is_hourly=days == 1,
        drifts=store.history.drifts(starts[0]),
        knowledge=knowledge(settings, store),
    )


def standing(settings: Settings, store: Store, now: float) -> Standing:
    view = overview(settings, store, now, days=1)
    return Standing(view.total, max((when for when, _ in store.history.drifts(0)), default=0), view.knowledge)


def score_bands(settings: Settings, store: Store, since: float) -> dict[tuple[int, bool], int]:
    """Messages by their score, rounded down, and by whether they were tagged."""
    junk, bands = settings.junk_labels, Counter[tuple[int, bool]]()
    for band, label, messages in store.history.bands(since):
        bands[band, label in junk] += messages
    return bands


def _between(by_hour: Mapping[int, int], start: float, end: float) -> int:
    return sum(by_hour.get(hour, 0) for hour in range(int(start // HOUR), int(end // HOUR)))


def _hours(now: float) -> list[float]:
    return [(now // HOUR - back) * HOUR for back in range(23, -1, -1)]


def _days(now: float, days: int) -> list[float]:
    today = date.fromtimestamp(now)
    return [datetime.combine(today - timedelta(back), time()).timestamp() for back in range(days - 1, -1, -1)]
