"""Which earlier lessons are rehearsed."""

import random

import msgspec

KEPT = 500  # of each label
MAX_WAITING = 5000


class Entry(msgspec.Struct, array_like=True, gc=False):
    position: int
    weight: float  # of its steps
    counted: float  # what naive Bayes still counts of it


class Memory(msgspec.Struct):
    """By label: the latest lessons, and those that came when there was nothing to tell them from."""

    recent: list[list[Entry]]
    waiting: list[list[Entry]]

    def add(self, label: int, entry: Entry) -> None:
        self.recent[label].append(entry)
        del self.recent[label][:-KEPT]

    def postpone(self, label: int, entry: Entry) -> None:
        self.waiting[label].append(entry)
        del self.waiting[label][:-MAX_WAITING]

    def drop(self, label: int, position: int) -> Entry | None:
        for entries in (self.recent[label], self.waiting[label]):
            for index, entry in enumerate(entries):
                if entry.position == position:
                    return entries.pop(index)
        return None

    def fade(self, factor: float) -> None:
        for entries in (*self.recent, *self.waiting):
            for entry in entries:
                entry.counted *= factor

    def pick(self, after: int, count: int, chance: random.Random) -> list[tuple[int, Entry, bool]]:
        """(label, entry, whether it is new to logistic regression), another label and `after` in turn."""
        others = [x for x in range(len(self.recent)) if x != after and (self.recent[x] or self.waiting[x])]
        picked = []
        for turn in range(count if others else 0):
            label = after if turn % 2 else chance.choice(others)
            if self.waiting[label]:
                entry = self.waiting[label].pop(chance.randrange(len(self.waiting[label])))
                self.add(label, entry)
                picked.append((label, entry, True))
            elif self.recent[label]:
                picked.append((label, chance.choice(self.recent[label]), False))
        return picked
