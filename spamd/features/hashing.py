"""Words, pairs and n-grams to 32-bit hashes, with no loop in Python."""

import functools
import re
import string

import numpy as np
from numpy.typing import NDArray

from spamd.features.vector import Indexes, Keys

_BASE = 0x01000193
_PAIRING = np.array(0x85EBCA6B, np.uint32)
_BYTE, _KEY, _FOUR_BYTES = np.dtype(np.uint8), np.dtype(np.uint32), np.dtype("<u4")
_FIRST_WIDE = 0xE0  # UTF-8 from U+0800 on, where the scripts without spaces are
_LAST_MARK = np.array(len(string.punctuation), np.uint8)  # gaps are coded as 0, and marks from 1 on


class Splitter:
    """A word is a run of letters and digits, a single mark, or one character of a script such as Chinese."""

    def __init__(self, marks: str = "$!%") -> None:
        letters = (string.ascii_letters + string.digits + "-'_").encode() + bytes(range(0x80, _FIRST_WIDE))
        codes = {ord(mark): code for code, mark in enumerate(marks, 1)}
        codes |= {x: x for x in (*letters, *range(_FIRST_WIDE, 256))}
        self._codes = bytes(codes.get(x, 0) for x in range(256)).lower()
        self._word = re.compile(rb"[\xe0-\xff][\x80-\xbf]*|[%b]+|." % re.escape(letters), re.DOTALL)

    def split(self, data: bytes) -> tuple[Keys, Indexes]:
        """The hash of each word in lower case, and where it starts."""
        codes = np.frombuffer(b"\0%b\1" % data.translate(self._codes), _BYTE)  # a mark ends the last word
        is_letter, own = codes > _LAST_MARK, codes[1:]
        is_start = own.astype(bool) > (is_letter[:-1] & is_letter[1:])
        if not data.isascii():
            _part_wide_letters(own, is_start)
        edges = is_start.nonzero()[0]
        # Gaps are zeros, so a word's polynomial can run on to the next start; the inverse shifts it back.
        powers, inverses = _powers(len(codes).bit_length())
        terms = codes.astype(_KEY)
        terms *= powers[: len(codes)]
        sums, starts = np.add.accumulate(terms, dtype=_KEY).take(edges), edges[:-1]
        hashes = sums[1:] - sums[:-1]
        hashes *= inverses.take(starts)
        return hashes, starts

    def word_at(self, data: bytes, start: int) -> bytes:
        match = self._word.match(data, start)
        return match[0] if match else b""


def _part_wide_letters(codes: NDArray[np.uint8], is_start: NDArray[np.bool_]) -> None:
    """Each is a word, so another starts three or four bytes on."""
    wide = (codes >= _FIRST_WIDE).nonzero()[0]
    is_start[wide] = True
    after = np.minimum(wide + 3 + (codes[wide] >= 0xF0), len(codes) - 1)
    is_start[after] = codes[after] > 0


@functools.cache
def _powers(bits: int) -> tuple[Keys, Keys]:
    up, down = (np.full(1 << bits, base, np.uint32) for base in (_BASE, pow(_BASE, -1, 1 << 32)))
    return up.cumprod(dtype=np.uint32), down.cumprod(dtype=np.uint32)[1:]


def paired(first: Keys, second: Keys) -> Keys:
    pairs: Keys = first * _PAIRING
    pairs += second
    return pairs


def grams(data: bytes, length: int) -> Keys:
    """One for each run of `length` bytes, which is at most 8."""
    count = max(0, len(data) - length + 1)
    fours: Keys = np.ndarray(len(data) + 1, _FOUR_BYTES, data + bytes(4), 0, (1,))
    if length > 4:
        fours = fours.copy()  # arithmetic on overlapping items is slow
        return paired(fours[:count], fours[length - 4 : length - 4 + count])
    return fours[:count] if length == 4 else fours[:count] & np.uint32((1 << 8 * length) - 1)
