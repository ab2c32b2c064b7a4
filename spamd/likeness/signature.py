"""Tells near copies by min-hash: two texts share about as many of their lowest hashes as of their text."""

import functools
import struct
from collections.abc import Callable

import numpy as np

from spamd.likeness.pieces import longest_text, wording
from spamd.mail.excerpt import Excerpt

HASHES = 48
HANDLES = 6  # near copies all but surely share one of their lowest few hashes
NEAR = 0.6
ENOUGH_TEXT = 32
_MIX = np.uint64(0x9E3779B97F4A7C15)


def signature(excerpt: Excerpt) -> bytes:
    """The lowest hashes of all 8-byte windows; empty if there is too little text to tell."""
    return _of_text(longest_text(excerpt))


@functools.lru_cache(16)  # a scan asks several times
def _of_text(text: str) -> bytes:
    letters = wording(text)
    if len(letters) < ENOUGH_TEXT:
        return b""
    products = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,)).copy()
    products *= _MIX
    hashes = products.view("<u4")[1::2].copy()  # their high halves
    hashes.sort()
    later = hashes[1:]
    return bytes(later.take((later != hashes[:-1]).nonzero()[0][:HASHES]).tobytes())


def hashes_of(signature: bytes, count: int = HASHES) -> tuple[int, ...]:
    return struct.unpack_from(f"<{min(count, len(signature) // 4)}I", signature)


@functools.lru_cache(16)
def bits_of(signature: bytes) -> int:
    """A bit for each hash. Those that two signatures share show at once that most pairs are not near."""
    bits = 0
    for each in hashes_of(signature):
        bits |= 1 << (each & 1023)
    return bits


def fewest_shared_bits(signature: bytes, bits: int) -> float:
    """With a near copy. Some of its hashes may have fallen on the same bit."""
    count = len(set(hashes_of(signature)))
    return NEAR * count - (count - bits.bit_count())


def nearness_to(own: bytes) -> Callable[[bytes], bool]:
    """A test of whether another signature is that of a near copy."""
    ours = frozenset(hashes_of(own))

    def is_near(other: bytes) -> bool:
        shared = ours.intersection(theirs := hashes_of(other))
        if not shared or len(shared) < NEAR * len(ours):  # most end here
            return False
        lowest = sorted(ours.union(theirs))[:HASHES]
        return len(shared.intersection(lowest)) >= NEAR * len(lowest)

    return is_near
