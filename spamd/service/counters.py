"""Running totals in memory that processes can share. Each process writes only its own row."""

import bisect
from enum import IntEnum, auto
from typing import Any

SCAN_BUCKETS = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1)  # seconds


class Count(IntEnum):
    HAM = 0
    SPAM = auto()
    REFUSED = auto()
    DEFERRED = auto()
    UNSCORED = auto()
    UNREMEMBERED = auto()
    OUTBOUND = auto()
    REPORTS_ACCEPTED = auto()
    REPORTS_REFUSED = auto()
    REPORTS_DEFERRED = auto()
    DATABASE_FAULTS = auto()
    SCAN_SECONDS = auto()
    FIRST_SCAN_BUCKET = auto()  # then one for each further bound, and one for the rest


WIDTH = Count.FIRST_SCAN_BUCKET + len(SCAN_BUCKETS) + 1
ROW_BYTES = 8 * WIDTH


class Counters:
    def __init__(self, buffer: Any = None, row: int = 0) -> None:
        self._all = memoryview(bytearray(ROW_BYTES) if buffer is None else buffer).cast("d")
        self._own = self._all[row * WIDTH : (row + 1) * WIDTH]

    def add(self, count: int, amount: float = 1) -> None:
        self._own[count] += amount

    def time_scan(self, seconds: float) -> None:
        self._own[Count.SCAN_SECONDS] += seconds
        self._own[Count.FIRST_SCAN_BUCKET + bisect.bisect_left(SCAN_BUCKETS, seconds)] += 1

    def totals(self) -> list[float]:
        """Summed over all processes, indexed by Count."""
        return [sum(self._all[column::WIDTH]) for column in range(WIDTH)]
