"""What a message's signs hint at before any lesson. Learning corrects the hints where they mislead."""

import numpy as np

from spamd.features import signs
from spamd.features.cells import Kind
from spamd.features.hashing import Splitter
from spamd.features.keys import HASH_MASK, keys_of
from spamd.features.tokens import TokenRun, hash_signs
from spamd.features.vector import Floats, Keys


class Hints:
    def __init__(self, splitter: Splitter) -> None:
        header_words = splitter.split(" ".join(("", *signs.HEADER_HINTS)).encode())[0]
        runs = [TokenRun(Kind.SIGN, hash_signs(list(signs.HINTS))), TokenRun(Kind.HEADER_WORD, header_words)]
        self._hashes = keys_of(runs) & HASH_MASK
        self._log_odds = np.array((*signs.HINTS.values(), *signs.HEADER_HINTS.values()), np.float32)

    def of(self, keys: Keys) -> Floats:
        """Log-odds for spam, for each of one message's sorted keys."""
        hints = np.zeros(len(keys), np.float32)
        if len(keys):
            places = keys.searchsorted(self._hashes)
            found = keys.take(places, mode="clip") & HASH_MASK == self._hashes
            hints[places[found]] = self._log_odds[found]
        return hints
