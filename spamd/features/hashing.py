"""Words, pairs and n-grams to 32-bit hashes, with no loop in Python."""

import functools
import re
import string

import numpy as np

from spamd.features.vector import Indexes, Keys

_BASE = 0x01000193
_PAIRING = np.uint32(0x85EBCA6B)
_GAP, _LETTER, _ALONE = range(3)
_FIRST_WIDE = 0xE0  # UTF-8 from U+0800 on, where the scripts without spaces are


class Splitter:
    """A word is a run of letters and digits, a single mark, or one character of a script such as Chinese."""

    def __init__(self, marks: str = "$!%") -> None:
        letters = (string.ascii_letters + string.digits + "-'_").encode() + bytes(range(0x80, _FIRST_WIDE))
        alone = bytes(x for x in marks.encode() if x not in letters) + bytes(range(_FIRST_WIDE, 256))
        kinds = [_LETTER if x in letters else _ALONE if x in alone else _GAP for x in range(256)]
        self._folded = bytes(x if kind else 0 for x, kind in enumerate(kinds)).lower()
        self._opens = bytes(_GAP if 0x80 <= x < 0xC0 else kind for x, kind in enumerate(kinds))
        self._binds = bytes(kind == _LETTER for kind in kinds)
        self._word = re.compile(rb"[\xe0-\xff][\x80-\xbf]*|[%b]+|." % re.escape(letters), re.DOTALL)

    def split(self, data: bytes) -> tuple[Keys, Indexes]:
        """The hash of each word in lower case, and where it starts. `data` must begin with a gap."""
        codes = np.frombuffer(data.translate(self._folded), np.uint8)
        opens = np.frombuffer(data.translate(self._opens), np.uint8)
        is_start = np.empty(len(data), bool)
        is_start[0] = False
        np.greater(opens[1:], np.frombuffer(data.translate(self._binds), np.uint8)[:-1], out=is_start[1:])
        if not data.isascii():
            is_wide = codes >= _FIRST_WIDE
            is_start[3:] |= is_wide[:-3] & (opens[3:] > 0)
            is_start[4:] |= is_wide[:-4] & (opens[4:] > 0) & (codes[:-4] >= 0xF0)
        starts = is_start.nonzero()[0]
        # Gaps are zeros, so a word's polynomial can run on to the next start; the inverse shifts it back.
        powers, inverses = _powers(len(data).bit_length())
        return np.add.reduceat(codes * powers[: len(data)], starts, dtype=np.uint32) * inverses[
            starts
        ], starts

    def word_at(self, data: bytes, start: int) -> bytes:
        match = self._word.match(data, start)
        return match[0] if match else b""


@functools.cache
def _powers(bits: int) -> tuple[Keys, Keys]:
    up, down = (np.full(1 << bits, base, np.uint32) for base in (_BASE, pow(_BASE, -1, 1 << 32)))
    return up.cumprod(dtype=np.uint32), down.cumprod(dtype=np.uint32)


def paired(first: Keys, second: Keys) -> Keys:
    return first * _PAIRING + second


def grams(data: bytes, length: int) -> Keys:
    """One for each run of `length` bytes, which is at most 8."""
    count = max(0, len(data) - length + 1)
    fours: Keys = np.ndarray((len(data) + 1,), "<u4", data + bytes(4), strides=(1,))
    if length > 4:
        return paired(fours[:count], fours[length - 4 : length - 4 + count])
    return fours[:count] if length == 4 else fours[:count] & np.uint32((1 << 8 * length) - 1)
