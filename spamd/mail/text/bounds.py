"""The one rule for input that is too long: read both of its ends.

Padding in front of a payload then leaves the payload in the tail, and padding behind it leaves it
in the head.
"""

from typing import TypeVar

T = TypeVar("T")


def both_ends(data: bytes, limit: int, start: int = 0, end: int | None = None, seam: bytes = b"\n") -> bytes:
    """At most `limit` bytes of data[start:end], three quarters from its head, cut at a `seam` if near one.

    >>> both_ends(b"one two three four five six seven", 24, seam=b" ")
    b'one two three seven'
    """
    end = len(data) if end is None else end
    if end - start <= limit:
        return data[start:end]
    reach = min(limit // 4, 1000)
    head_end, tail_start = start + limit - limit // 4, end - limit // 4
    head_seam = data.rfind(seam, head_end - reach, head_end)
    tail_seam = data.find(seam, tail_start, tail_start + reach)
    head = data[start : head_end if head_seam < 0 else head_seam]
    return head + data[tail_start if tail_seam < 0 else tail_seam : end]


def fair_share(sizes: list[int], room: int) -> int:
    """The size to cut each to, so that together they fit. What a short one leaves goes to the others.

    >>> fair_share([10, 500, 900], 110)
    50
    """
    share = room
    for done, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - done)
        if size > share:
            break
        room -= size
    return share


def first_and_last(items: list[T], limit: int) -> list[T]:
    """At most `limit` of the items, half from each end."""
    return items if len(items) <= limit else items[: limit - limit // 2] + items[len(items) - limit // 2 :]
