"""Spreads work over the cores, in forked processes."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH = 250
PARALLEL_FROM = 4000  # messages; for fewer, more processes add a tenth to the work and save about a second

_inherited: list[Callable[..., Any]] = []  # in a forked process, which gets its work without pickling it


def in_batches(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The result of each batch, in order. If `work` uses the database, close that first."""

    def batch(start: int) -> Result:
        return work(items[start : start + BATCH])

    starts = range(0, len(items), BATCH)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if cores == 1 or len(items) < PARALLEL_FROM:
        yield from map(batch, starts)
        return
    with _pool(cores, batch) as pool:
        running: deque[Future[Result]] = deque()
        for start in starts:
            running.append(pool.submit(_work, start))
            if len(running) > 2 * cores:  # results wait in memory, so stay only a little ahead
                yield running.popleft().result()
        yield from (future.result() for future in running)


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Does `work` in another process. Open the database only after this has started."""
    with _pool(1, work) as pool:
        yield pool.submit(_work)


def _pool(processes: int, work: Callable[..., object]) -> ProcessPoolExecutor:
    def prepare() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _inherited.append(work)

    return ProcessPoolExecutor(processes, get_context("fork"), prepare)


def _work(*arguments: object) -> Any:
    return _inherited[-1](*arguments)
