"""Everything that scoring needs, laid out in one flat buffer. All zeros is an untrained model."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from spamd.config.learning import ModelSettings

Numbers = NDArray[np.float64]
T = TypeVar("T")

_USER_FLAGS = 1 << 16
_SENDER_ROWS = 1 << 16
_FADED_AWAY = 1e-7
_SWEEP_ROWS = 1 << 14
_BLOCK_BYTES = 1 << 19


def _layout(settings: ModelSettings, labels: int) -> dict[str, tuple[tuple[int, ...], Any]]:
    rows = 1 << settings.table_bits
    return {
        "table": ((rows, 2 * labels), np.float32),  # first, so that no row straddles two cache lines
        "taste": ((rows >> 1, labels - 1), np.float32),
        "taste_marks": ((rows >> 1,), np.uint32),
        "totals": ((6, labels), np.float64),
        "senders": ((_SENDER_ROWS, 2), np.float32),
        "has_taste": ((_USER_FLAGS,), np.uint8),
    }


class State:
    """Weights are against the first label, which has none. Two labels thus cost what a sigmoid costs."""

    def __init__(self, settings: ModelSettings, labels: int, buffer: Any = None) -> None:
        if buffer is None:
            buffer = np.zeros(self.size(settings, labels), np.uint8)
        self._arrays: dict[str, NDArray[Any]] = {}
        offset = 0
        for name, (shape, dtype) in _layout(settings, labels).items():
            self._arrays[name] = array = np.ndarray(shape, dtype, buffer, offset)
            offset += array.nbytes
        self.shift = np.uint32(32 - settings.table_bits)  # from a key to its row

        # A feature's row: its count for each label, its weights, and its sum of squared gradients.
        self.table: NDArray[np.float32] = self._arrays["table"]
        self.rows = _as_records(self.table)
        self.taste: NDArray[np.float32] = self._arrays["taste"]
        self.taste_marks: NDArray[np.uint32] = self._arrays["taste_marks"]
        self.has_taste: NDArray[np.uint8] = self._arrays["has_taste"]
        self.senders: NDArray[np.float32] = self._arrays["senders"]  # lessons of ham and of spam

        totals: Numbers = self._arrays["totals"]
        self.lessons: Numbers = totals[0]  # by weight, and fading like the counts
        self.tokens: Numbers = totals[1]  # the sum of all counts
        self.taught: Numbers = totals[2]  # lessons in force
        self.bias: Numbers = totals[3, 1:]
        self.types: Numbers = totals[4, :1]  # rows with a count
        self.log_shrinkage: Numbers = totals[4, 1:2]  # L2 decay that the weights have yet to be given
        self.has_starter: Numbers = totals[5, :1]  # 0 until a learner is at work

    @staticmethod
    def size(settings: ModelSettings, labels: int) -> int:
        shapes = _layout(settings, labels).values()
        return sum(int(np.prod(shape)) * np.dtype(dtype).itemsize for shape, dtype in shapes)

    def cached(self, derive: Callable[[], T]) -> Callable[[], T]:
        """Calls `derive` again only when the totals have changed."""
        snapshot = self._arrays["totals"].tobytes
        latest = functools.lru_cache(1)(lambda totals: derive())
        return lambda: latest(snapshot())

    def fade(self, factor: float) -> None:
        """Shrinks all evidence. A row of which next to nothing is left becomes free again."""
        for array in (self.table, self.taste, self.senders):
            for start in range(0, len(array), _SWEEP_ROWS):
                if (block := array[start : start + _SWEEP_ROWS]).any():
                    block *= factor
                    block *= np.abs(block) > _FADED_AWAY
        self.lessons *= factor
        self.tokens *= factor

    def clear(self) -> None:
        for array in self._arrays.values():
            array.fill(0)

    def dump(self) -> dict[str, bytes]:
        """Each block as a bitmap of the rows in use, and then those rows; empty if there are none."""
        parts = {}
        for name, block in self._blocks():
            used = np.zeros(len(block), bool)
            for column in block.reshape(len(block), -1).T:
                used |= column != 0
            rows = _as_records(block).take(used.nonzero()[0])
            parts[name] = np.packbits(used).tobytes() + rows.tobytes() if len(rows) else b""
        return parts

    def load(self, parts: Mapping[str, bytes]) -> None:
        if self.lessons.any() or self.taught.any():  # otherwise leave untouched pages unallocated
            self.clear()
        for name, block in self._blocks():
            if data := parts[name]:
                records = _as_records(block)
                used = np.unpackbits(np.frombuffer(data, np.uint8), count=len(block)).view(bool)
                rows = np.frombuffer(data, records.dtype, offset=(len(block) + 7) // 8)
                records[used.nonzero()[0]] = rows

    def _blocks(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """The arrays in named pieces, small enough to work on within the processor's cache."""
        for name, array in self._arrays.items():
            rows = max(1, _BLOCK_BYTES // array.strides[0])
            for start in range(0, len(array), rows):
                yield f"{name}.{start}", array[start : start + rows]


def _as_records(array: NDArray[Any]) -> NDArray[np.void]:
    """One item a row, which numpy copies much faster than a row of items."""
    return array.reshape(-1).view(f"V{array.strides[0]}")
