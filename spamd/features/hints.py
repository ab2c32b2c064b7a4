"""What a message's features hint at before any lesson. Learning corrects the hints where they mislead."""

import math

import numpy as np

from spamd.features import phrases, signs
from spamd.features.hashing import Splitter, paired
from spamd.features.keys import HASH_MASK, keys_of
from spamd.features.tokens import Kind, Run, hash_signs
from spamd.features.vector import Hints, Keys

LOG_ODDS_PER_POINT = 0.4
_POINTS = (
    (phrases.STRONGLY_SPAM, 3.0),
    (phrases.SPAM, 1.0),
    (phrases.HAM, -1.0),
    (phrases.STRONGLY_HAM, -3.0),
)
_SAME_HASH = np.uint32(0x100)


class HintFinder:
    def __init__(self, splitter: Splitter) -> None:
        of_phrases = {key: x for text, x in _POINTS for key in _phrase_keys(text, splitter)}
        header_words = splitter.split(" ".join(("", *signs.HEADER_HINTS)).encode())[0]
        runs = [
            Run(Kind.SIGN, hash_signs(list(signs.HINTS)), None),
            Run(Kind.HEADER_WORD, header_words, None),
        ]
        points = (*signs.HINTS.values(), *signs.HEADER_HINTS.values())
        known = of_phrases | dict(zip((keys_of(runs) & HASH_MASK).tolist(), points, strict=True))
        self._keys = np.array(sorted(known), np.uint32)
        self._log_odds = np.array([LOG_ODDS_PER_POINT * known[key] for key in sorted(known)], np.float32)
        self._is_phrase = np.array([key in of_phrases for key in sorted(known)])

    def find(self, keys: Keys) -> Hints:
        """`keys` are sorted, and there is at least one."""
        places = keys.searchsorted(self._keys)
        found = ((keys.take(places, mode="clip") ^ self._keys) < _SAME_HASH).nonzero()[0]
        log_odds, is_phrase = self._log_odds[found], self._is_phrase[found]
        log_odds[is_phrase] /= math.sqrt(1 + np.count_nonzero(is_phrase))  # they are far from independent
        return Hints(places[found], log_odds, sum(log_odds.tolist()))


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
    return list((keys_of(runs) & HASH_MASK).tolist())
