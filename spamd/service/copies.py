"""Tells near copies by min-hash: two texts share about as many of their lowest hashes as of their text."""

import struct

import numpy as np

from spamd.mail.excerpt import Excerpt
from spamd.mail.likeness import squeeze

HASHES = 48
HANDLES = 6  # near copies all but surely share one of their lowest few hashes
NEAR = 0.6
ENOUGH_TEXT = 32
_MIX = np.uint64(0x9E3779B97F4A7C15)


def signature(excerpt: Excerpt) -> bytes:
    """The lowest hashes of all 8-byte windows; empty if there is too little text to tell.

    Digits are left out, because copies differ in their amounts and reference numbers.
    """
    letters = squeeze(excerpt.text).translate(None, b"0123456789")
    if len(letters) < ENOUGH_TEXT:
        return b""
    windows = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))
    hashes = ((windows * _MIX) >> np.uint64(32)).astype("<u4")
    hashes.sort()
    return bytes(hashes[1:][hashes[1:] != hashes[:-1]][:HASHES].tobytes())


def hashes_of(signature: bytes, count: int = HASHES) -> tuple[int, ...]:
    return struct.unpack_from(f"<{min(count, len(signature) // 4)}I", signature)


def are_near(one: bytes, other: bytes) -> bool:
    first, second = set(hashes_of(one)), set(hashes_of(other))
    lowest = sorted(first | second)[:HASHES]
    return bool(lowest) and len((first & second).intersection(lowest)) >= NEAR * len(lowest)
