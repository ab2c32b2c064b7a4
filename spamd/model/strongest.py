"""The features that weighed most in a score, packed small enough to keep with every message."""

from collections.abc import Sequence

import numpy as np

from spamd.features.vector import Floats, Keys

KEPT = 12
_KEY, _TERM = np.dtype("<u4"), np.dtype("<f2")
_PARTS = np.arange(KEPT)


def pack_strongest(keys: Keys, terms: Floats, more: Sequence[tuple[int, float]] = ()) -> bytes:
    """The strongest of each of KEPT equal parts. Keys are hashes, so the parts are random.

    That finds most of the KEPT strongest, for a fraction of the work of selecting them. `more` is added.

    >>> packed = pack_strongest(np.arange(2400, dtype=np.uint32), np.float32([1, -3] * 1200))
    >>> len(packed), [x.tolist()[:2] for x in unpack_strongest(packed)]
    (72, [[1, 201], [-3.0, -3.0]])
    """
    if width := len(terms) // KEPT:
        places = np.abs(terms[: width * KEPT]).reshape(KEPT, width).argmax(1) + _PARTS * width
        keys, terms = keys.take(places), terms.take(places)
    if more:
        keys, terms = np.append(keys, [x for x, _ in more]), np.append(terms, [x for _, x in more])
    return keys.astype(_KEY).tobytes() + terms.astype(_TERM).tobytes()


def unpack_strongest(packed: bytes) -> tuple[Keys, Floats]:
    """The keys, and the log-odds of each."""
    count = len(packed) // (_KEY.itemsize + _TERM.itemsize)
    keys = np.frombuffer(packed, _KEY, count)
    return keys, np.frombuffer(packed, _TERM, count, keys.nbytes).astype(np.float32)
