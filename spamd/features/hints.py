"""What a message's features hint at before any lesson. Learning corrects the hints where they mislead."""

import math

import numpy as np

from spamd.features import phrases, signs
from spamd.features.hashing import Splitter, paired
from spamd.features.keys import HASH_MASK, KINDS, keys_of
from spamd.features.tokens import Kind, Run, hash_signs
from spamd.features.vector import Keys

LOG_ODDS_PER_POINT = 0.3
_POINTS = (
    (phrases.STRONGLY_SPAM, 3.0),
    (phrases.SPAM, 1.0),
    (phrases.HAM, -1.0),
    (phrases.STRONGLY_HAM, -3.0),
)
_IDENTITY = HASH_MASK | np.uint32(KINDS - 1)  # a key without its stage
_SIEVE_SHIFT = np.uint32(16)


class Hints:
    def __init__(self, splitter: Splitter) -> None:
        sign_keys = keys_of([Run(Kind.SIGN, hash_signs(list(signs.HINTS)), None)])
        self._of_signs = dict(zip(sign_keys.tolist(), signs.HINTS.values(), strict=True))
        self._of_phrases = {key: points for text, points in _POINTS for key in _phrase_keys(text, splitter)}
        self._sieve = np.zeros(1 << 16, bool)
        self._sieve[np.array([*self._of_signs, *self._of_phrases]) >> _SIEVE_SHIFT] = True

    def find(self, keys: Keys) -> tuple[tuple[int, float], ...]:
        """The index and the log-odds of each key that has a hint."""
        indexes = self._sieve.take(keys >> _SIEVE_SHIFT).nonzero()[0]
        likely = list(zip(indexes.tolist(), (keys[indexes] & _IDENTITY).tolist(), strict=True))
        of_signs, of_phrases = self._of_signs, self._of_phrases
        found = [(index, of_phrases[key]) for index, key in likely if key in of_phrases]
        scale = LOG_ODDS_PER_POINT / math.sqrt(1 + len(found))  # phrases are far from independent
        return (
            *[(index, scale * points) for index, points in found],
            *[(index, LOG_ODDS_PER_POINT * of_signs[key]) for index, key in likely if key in of_signs],
        )


def _phrase_keys(listing: str, splitter: Splitter) -> list[int]:
    data = f"\n{listing}\n".replace(",", "\t").encode()
    hashes, starts = splitter.split(data)
    entries = (np.frombuffer(data, np.uint8) == ord("\t")).cumsum()[starts]
    firsts = np.flatnonzero(np.diff(entries, prepend=-1))
    sizes = np.diff(firsts, append=len(entries))
    words, pairs = firsts[sizes == 1], firsts[sizes == 2]
    runs = [
        Run(Kind.WORD, hashes[words], None),
        Run(Kind.BIGRAM, paired(hashes[pairs], hashes[pairs + 1]), None),
    ]
    return list((keys_of(runs) & _IDENTITY).tolist())
