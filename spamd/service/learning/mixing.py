"""Mixes the labels of what one command teaches, because the model learns better from a mixture."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def interleave(groups: Iterable[Sequence[T]]) -> list[T]:
    """Spreads each group evenly over the whole, and keeps its order.

    Merging by date would not do: sites keep ham for years and spam for weeks.

    >>> "".join(interleave(["abcd", "XY"]))
    'aXbcYd'
    """
    placed = [((rank + 0.5) / len(group), item) for group in groups for rank, item in enumerate(group)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]
