"""Which earlier lessons are rehearsed."""

import random

import msgspec

KEPT = 500  # of each label
MAX_WAITING = 5000
_ATTENTION_KEPT = 0.9


class Kept(msgspec.Struct, array_like=True, gc=False):
    position: int
    weight: float  # of its steps
    counted: float  # what naive Bayes still counts of it


class Memory(msgspec.Struct):
    """By label: the latest lessons, and those that came when there was nothing to tell them from."""

    recent: list[list[Kept]]
    waiting: list[list[Kept]]
    attention: list[float]  # steps lately

    @staticmethod
    def empty(labels: int) -> "Memory":
        return Memory([[] for _ in range(labels)], [[] for _ in range(labels)], [0.0] * labels)

    def add(self, label: int, entry: Kept) -> None:
        self.recent[label].append(entry)
        del self.recent[label][:-KEPT]

    def postpone(self, label: int, entry: Kept) -> None:
        self.waiting[label].append(entry)
        del self.waiting[label][:-MAX_WAITING]

    def drop(self, label: int, position: int) -> Kept | None:
        for entries in (self.recent[label], self.waiting[label]):
            for index, entry in enumerate(entries):
                if entry.position == position:
                    return entries.pop(index)
        return None

    def fade(self, factor: float) -> None:
        for entries in (*self.recent, *self.waiting):
            for entry in entries:
                entry.counted *= factor

    def pick(self, after: int, count: int, chance: random.Random) -> list[tuple[int, Kept]]:
        """What to rehearse after a lesson of one label, so that all labels get about as many steps."""
        labels = [x for x in range(len(self.recent)) if self.recent[x] or self.waiting[x]]
        if len(labels) < 2:
            return []
        self.attention = [x * _ATTENTION_KEPT + (label == after) for label, x in enumerate(self.attention)]
        picked = []
        for _ in range(count):
            label = min(labels, key=self.attention.__getitem__)
            self.attention[label] += 1
            waiting = self.waiting[label]
            if chance.random() * (len(waiting) + len(self.recent[label])) < len(waiting):
                self.add(label, entry := waiting.pop(chance.randrange(len(waiting))))
                picked.append((label, entry))
            else:
                picked.append((label, chance.choice(self.recent[label])))
        return picked
