"""/healthz and /metrics. Both answer promptly whatever state the database is in."""

import asyncio
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from spamd.doors.web.vitals import Vitals
from spamd.failures import StoreUnavailable
from spamd.service.admin.overview import Knowledge, Standing
from spamd.service.counters import SCAN_BUCKETS, Count
from spamd.service.service import Service

T = TypeVar("T")
PATIENCE_SECONDS = 2.0
_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

_COUNTERS = {
    "unremembered": ("Scanned messages that the database had no room for.", Count.UNREMEMBERED),
    "outbound_messages": ("Ordinary messages from the site's users.", Count.OUTBOUND),
    "database_faults": ("Attempts to use the database that failed.", Count.DATABASE_FAULTS),
}
_COUNTERS_BY_RESULT = {
    "messages": (
        "Inbound messages, by what became of them.",
        (Count.HAM, Count.SPAM, Count.REFUSED, Count.DEFERRED, Count.UNSCORED),
    ),
    "reports": (
        "Reports, by the answer that they got.",
        (Count.REPORTS_ACCEPTED, Count.REPORTS_REFUSED, Count.REPORTS_DEFERRED),
    ),
}


class _Probe(Generic[T]):
    """Asks the database one question at a time, so that a hung one ties up one thread."""

    def __init__(self, question: Callable[[], T]) -> None:
        self._question = question
        self._asking: asyncio.Task[T | None] | None = None

    async def answer(self) -> T | None:
        """None if the database is down or too slow."""
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(asyncio.to_thread(self._ask))
        asking = self._asking
        await asyncio.wait([asking], timeout=PATIENCE_SECONDS)
        return asking.result() if asking.done() else None

    def _ask(self) -> T | None:
        try:
            return self._question()
        except StoreUnavailable:
            return None


class Monitoring:
    def __init__(self, service: Service, vitals: Callable[[], Vitals]) -> None:
        self._service, self._counters, self._vitals = service, service.counters, vitals
        self._database = _Probe(service.database_state)
        self._standing = _Probe(service.standing)

    async def health(self, request: web.Request) -> web.Response:
        """503 only if no worker takes mail. It flows without a database, so a balancer must keep the node."""
        database: str = await self._database.answer() or "down"
        vitals = self._vitals()
        if database == "up" and vitals.has_faults:
            database = "failing"
        is_down = vitals.stalled == vitals.workers
        stalled = {"stalled_workers": vitals.stalled, "stalled_trainer": vitals.is_trainer_stalled}
        stalled = {name: value for name, value in stalled.items() if value}
        health = {
            "status": "down" if is_down else "degraded" if stalled or database != "up" else "ok",
            "database": database,
            "model": "ready" if self._service.is_ready else "untrained",
        }
        return web.json_response(health | stalled, status=503 if is_down else 200)

    async def metrics(self, request: web.Request) -> web.Response:
        stored = await self._standing.answer()
        snapshot = _Snapshot(self._counters.totals(), self._service.is_ready, stored)
        return web.Response(body=generate_latest(snapshot), headers={"Content-Type": _TEXT_FORMAT})


@dataclass(frozen=True)
class _Snapshot(Collector):
    totals: list[float]
    is_ready: bool
    stored: Standing | None

    def collect(self) -> Iterator[Metric]:
        yield from _counters(self.totals)
        yield _scan_times(self.totals)
        yield GaugeMetricFamily("spamd_model_ready", "1 once the model may tag mail.", int(self.is_ready))
        yield GaugeMetricFamily("spamd_database_up", "1 if it can be read.", int(self.stored is not None))
        if self.stored:
            yield from _knowledge(self.stored.knowledge)
            yield from _last_day(self.stored)


def _counters(totals: list[float]) -> Iterator[Metric]:
    for name, (text, counts) in _COUNTERS_BY_RESULT.items():
        family = CounterMetricFamily(f"spamd_{name}", text, labels=["result"])
        for count in counts:
            family.add_metric([count.name.removeprefix("REPORTS_").lower()], totals[count])
        yield family
    for name, (text, count) in _COUNTERS.items():
        yield CounterMetricFamily(f"spamd_{name}", text, totals[count])


def _scan_times(totals: list[float]) -> Metric:
    first, bounds = Count.FIRST_SCAN_BUCKET, [*map(str, SCAN_BUCKETS), "+Inf"]
    buckets = list(zip(bounds, itertools.accumulate(totals[first:]), strict=False))
    return HistogramMetricFamily(
        "spamd_scan_seconds", "Time to read and score a message.", buckets, totals[Count.SCAN_SECONDS]
    )


def _by(label: str, name: str, text: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _knowledge(known: Knowledge) -> Iterator[Metric]:
    yield _by("label", "spamd_lessons", "Lessons in force.", known.lessons)
    yield _by("label", "spamd_lessons_needed", "Lessons still needed before mail is tagged.", known.needs)
    yield GaugeMetricFamily("spamd_database_size_bytes", "Size of the database.", known.database_bytes)


def _last_day(stored: Standing) -> Iterator[Metric]:
    mistakes = {"miss": stored.day.misses, "false_positive": stored.day.false_positives}
    yield _by("kind", "spamd_recent_mistakes", "Reports of a wrong verdict in the last 24 hours.", mistakes)
    yield GaugeMetricFamily(
        "spamd_last_drift_timestamp_seconds", "When the error rate last rose; 0 if never.", stored.last_drift
    )
