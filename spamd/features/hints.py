"""What a message's features hint at before any lesson. Learning corrects the hints where they mislead."""

import math
from bisect import bisect_left
from itertools import compress, pairwise
from operator import itemgetter

import numpy as np

from spamd.features import phrases, signs
from spamd.features.cells import Kind
from spamd.features.hashing import Splitter, paired
from spamd.features.keys import HASH_MASK, keys_of
from spamd.features.tokens import TokenRun, hash_signs
from spamd.features.vector import Hints, Keys

LOG_ODDS_PER_POINT = 0.4
_POINTS = (
    (phrases.STRONGLY_SPAM, 3.0),
    (phrases.SPAM, 1.0),
    (phrases.HAM, -1.0),
    (phrases.STRONGLY_HAM, -3.0),
)
_SIEVE_SHIFT = np.array(16, np.uint32)
_IS_PHRASE = itemgetter(1)


class HintFinder:
    def __init__(self, splitter: Splitter) -> None:
        header_words = splitter.split(" ".join(("", *signs.HEADER_HINTS)).encode())[0]
        runs = [TokenRun(Kind.SIGN, hash_signs(list(signs.HINTS))), TokenRun(Kind.HEADER_WORD, header_words)]
        points = (*signs.HINTS.values(), *signs.HEADER_HINTS.values())
        of_phrases = {key: x for text, x in _POINTS for key in _phrase_keys(text, splitter)}
        known = of_phrases | dict(zip((keys_of(runs) & HASH_MASK).tolist(), points, strict=True))
        self._known = {key: (LOG_ODDS_PER_POINT * x, key in of_phrases) for key, x in known.items()}
        self._sieve = np.zeros(1 << 16, bool)
        self._sieve[np.array(list(known), np.uint32) >> _SIEVE_SHIFT] = True

    def find(self, keys: Keys, bounds: list[int]) -> list[Hints]:
        """For each message, whose keys lie between these bounds."""
        likely = self._sieve.take(keys >> _SIEVE_SHIFT).nonzero()[0]
        hints = list(map(self._known.get, (keys.take(likely) & HASH_MASK).tolist()))
        places, known = list(compress(likely.tolist(), hints)), list(filter(None, hints))
        found, first = [], 0
        for start, end in pairwise(bounds):
            last = bisect_left(places, end, first)
            own = known[first:last]
            damping = math.sqrt(1 + sum(map(_IS_PHRASE, own)))  # phrases are far from independent
            log_odds = [x / damping if is_phrase else x for x, is_phrase in own]
            found.append(Hints([place - start for place in places[first:last]], log_odds, sum(log_odds)))
            first = last
        return found


def _phrase_keys(listing: str, splitter: Splitter) -> list[int]:
    data = f"\n{listing}\n".replace(",", "\t").encode()
    hashes, starts = splitter.split(data)
    entries = (np.frombuffer(data, np.uint8) == ord("\t")).cumsum()[starts]
    firsts = np.flatnonzero(np.diff(entries, prepend=-1))
    sizes = np.diff(firsts, append=len(entries))
    words, pairs = firsts[sizes == 1], firsts[sizes == 2]
    runs = [
        TokenRun(Kind.WORD, hashes[words], places=starts[words]),
        TokenRun(Kind.BIGRAM, paired(hashes[pairs], hashes[pairs + 1]), places=starts[pairs]),
    ]
    return list((keys_of(runs) & HASH_MASK).tolist())
