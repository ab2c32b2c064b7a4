"""How much of one text is in another. Both are squeezed."""

import re

from spamd.likeness.letters import squeeze
from spamd.likeness.sketch import WINDOW

ENOUGH_TEXT = 32  # squeezed bytes; less than this tells no message from another

# What clients put in the place of links and pictures when they turn HTML into plain text, and the tags
# of a page that was sent as plain text.
_INSERTED = re.compile(r"<[^<>]{0,2000}+>|\[(?:image:|cid:|https?:)[^\[\]]{0,500}+\]")


def squeeze_prose(text: str) -> bytes:
    """Squeezed, without what stands in for links and pictures."""
    return squeeze(_INSERTED.sub("", text))


def windows_of(text: bytes) -> frozenset[bytes]:
    """Every stretch of WINDOW bytes. `share_in` searches these faster than a long text."""
    return frozenset(text[start : start + WINDOW] for start in range(len(text) - WINDOW + 1))


def share_in(text: bytes, other: bytes | frozenset[bytes]) -> float:
    """The share of the pieces of `text` that are in another text, or among its windows.

    >>> share_in(b"thefirsthalfandthesecond", b"onlythefirsthalfofit")
    0.5
    """
    pieces = [text[start : start + WINDOW] for start in range(0, len(text) - WINDOW, WINDOW)]
    pieces.append(text[-WINDOW:])
    return sum(piece in other for piece in pieces) / len(pieces)
