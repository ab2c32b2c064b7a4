"""Mixes the labels of lessons that come sorted, because the model learns better from a mixture."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from spamd.lesson import DAY

if TYPE_CHECKING:
    from spamd.store.store import Store

T = TypeVar("T")

LARGE_BATCH = 50


def interleave(groups: Iterable[Sequence[T]]) -> list[T]:
    """Spreads each group evenly over the whole, and keeps its order.

    Merging by date would not do: sites keep ham for years and spam for weeks.

    >>> "".join(interleave(["abcd", "XY"]))
    'aXbcYd'
    """
    placed = [((rank + 0.5) / len(group), item) for group in groups for rank, item in enumerate(group)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]


def mix_batches(store: "Store", label: str, added: int, now: float) -> None:
    """After a large batch of one label, mixes it with the admin's other lessons of the last day."""
    by_label = defaultdict(list)
    if added >= LARGE_BATCH:
        for position, taught in store.lessons.movable(since=now - DAY):
            by_label[taught].append(position)
    if sum(len(positions) for taught, positions in by_label.items() if taught != label) >= LARGE_BATCH:
        store.lessons.reorder(interleave(by_label[taught] for taught in sorted(by_label)))
