"""Spreads the reading of many messages over the cores."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH = 250
PARALLEL_FROM = 1000  # messages; for fewer, starting processes costs more than it saves

_job: list[Any] = []  # how forked processes get their work without pickling it


def in_batches(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The result of each batch, in order. If `work` uses the database, close that first."""
    starts = range(0, len(items), BATCH)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    _job[:] = work, items
    if cores == 1 or len(items) < PARALLEL_FROM:
        yield from map(_batch, starts)
        return
    with ProcessPoolExecutor(
        cores, get_context("fork"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        running: deque[Future[Result]] = deque()
        for start in starts:
            running.append(pool.submit(_batch, start))
            if len(running) > 2 * cores:  # results wait in memory, so stay only a little ahead
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _batch(start: int) -> Any:
    work, items = _job
    return work(items[start : start + BATCH])
