"""Keeps a background loop alive through faults, and the log readable during them."""

import contextlib
import logging
import time
from collections.abc import Iterator

from spamd.failures import Failure, describe_fault
from spamd.service.counters import Count, Counters

log = logging.getLogger(__name__)

REPEAT_SECONDS = 60


class Outage:
    def __init__(self, task: str, counters: Counters) -> None:
        self._task, self._counters = task, counters
        self._logged_at: float | None = None

    @property
    def is_on(self) -> bool:
        return self._logged_at is not None

    @contextlib.contextmanager
    def survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._counters.add(Count.DATABASE_FAULTS)
            if self._logged_at is None or time.monotonic() - self._logged_at > REPEAT_SECONDS:
                self._logged_at = time.monotonic()
                cause = error if isinstance(error, Failure) else describe_fault(error)
                log.error("cannot %s, but mail keeps flowing: %s", self._task, cause)
        else:
            if self.is_on:
                log.info("can %s again", self._task)
            self._logged_at = None
