"""One user's own weights, for where that user's reports differ from the shared model."""

import zlib

import numpy as np

from spamd.features.vector import Features, Floats, Keys
from spamd.model.state import State


class Taste:
    """All users share one table, each with the features hashed in their own way."""

    def __init__(self, state: State) -> None:
        self._state = state

    def terms(self, features: Features, user: str | None) -> Floats | None:
        """None, at no cost, for a user with no weights."""
        if user is None or not self._state.has_taste[self._flag(user)]:
            return None
        return self._state.taste.take(self._rows(features.keys, user), axis=0).T * features.values

    def move(self, features: Features, user: str, changes: list[float], seen: Floats) -> None:
        """Changes the user's log-odds for this message by so much.

        Rare features take most of the change, so that it reaches mail of the same kind and little else.
        """
        direction = features.values / np.sqrt(1 + seen)
        if (reach := float(direction @ features.values)) > 0:
            self._state.taste[self._rows(features.keys, user)] += np.outer(direction / reach, changes)
            self._state.has_taste[self._flag(user)] = True

    def _flag(self, user: str) -> int:
        return name_hash(user) % len(self._state.has_taste)

    def _rows(self, keys: Keys, user: str) -> Keys:
        return (keys ^ np.uint32(name_hash(user))) >> (self._state.shift + 1)


def name_hash(user: str) -> int:
    return zlib.crc32(user.encode(errors="surrogatepass"))
