"""One user's own weights, for where that user's reports differ from the shared model."""

import numpy as np

from spamd.features.keys import HASH_MASK
from spamd.features.vector import Features, Floats, Keys
from spamd.model.fitting.trust import name_hash
from spamd.model.state import State

RARE = 20  # lessons. Rarer features get no more of a change, since most of them never come again
_SHARE_BITS = 3  # one user's weights lie in an eighth of the table
_LEAST_REACH = 0.01  # with less, nothing tells the message from the average one


class Taste:
    """All users share one table, in which a row is marked with its user and feature.

    So nobody reads another's weight. A new weight displaces the one in its row.
    """

    def __init__(self, state: State) -> None:
        self._state = state

    def terms(self, features: Features, user: str | None) -> Floats | None:
        """None, at no cost, for a user with no weights."""
        if user is None or not self._state.has_taste[self._flag(user)]:
            return None
        terms: Floats = self._weights(*self._places(features.keys, user)).T * features.values
        return terms

    def move(self, features: Features, user: str, changes: list[float], seen: Floats) -> None:
        """Changes the user's log-odds for this message by so much.

        Rare features take most of the change, so that it reaches mail of the same kind. Common ones move
        the other way, so that the site's average message stays where it was, however many reports add up.
        """
        rows, marks = self._places(features.keys, user)
        own = np.unique(rows, return_index=True)[1]  # of features that share a row, one gets it
        rows, marks, values = rows[own], marks[own], features.values[own]
        direction, average = values / np.sqrt(RARE + seen[own]), values * seen[own]
        direction -= average * (direction @ average) / (average @ average or 1)
        if (reach := float(direction @ values)) > _LEAST_REACH:
            self._state.taste[rows] = self._weights(rows, marks) + np.outer(direction / reach, changes)
            self._state.taste_marks[rows] = marks
            self._state.has_taste[self._flag(user)] = True

    def _weights(self, rows: Keys, marks: Keys) -> Floats:
        is_own = self._state.taste_marks.take(rows) == marks
        weights: Floats = self._state.taste.take(rows, axis=0) * is_own[:, None]
        return weights

    def _flag(self, user: str) -> int:
        return name_hash(user) % len(self._state.has_taste)

    def _places(self, keys: Keys, user: str) -> tuple[Keys, Keys]:
        name, shift = np.uint32(name_hash(user)), self._state.shift + 1
        return ((keys >> _SHARE_BITS) + name) >> shift, (keys & HASH_MASK) ^ name
