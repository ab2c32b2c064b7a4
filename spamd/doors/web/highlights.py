"""Cuts a text into pieces by the evidence in it. The template escapes each piece."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from spamd.service.admin.weighing import FAINTEST, Clue

_LEVELS = (0.08, 0.25, 0.5)  # of the strongest clue in the text


@dataclass(frozen=True, slots=True)
class MarkedText:
    text: str
    points: float = 0.0
    level: int = 0  # 0 is not highlighted


def highlight(text: str, clues: Sequence[Clue], field: str) -> list[MarkedText]:
    """Where clues overlap, the stronger shows. They come strongest first."""
    placed = [x for x in clues if x.field == field and abs(x.points) >= FAINTEST]
    owners: list[Clue | None] = [None] * len(text)
    for clue in reversed(placed):
        for start, end in clue.spans:
            owners[start:end] = [clue] * len(owners[start:end])
    pieces = []
    for owner, run in itertools.groupby(zip(owners, text, strict=True), key=lambda pair: pair[0]):
        points = owner.points if owner else 0.0
        level = sum(abs(points) >= x * abs(placed[0].points) for x in _LEVELS) if owner else 0
        pieces.append(MarkedText("".join(character for _, character in run), points, level))
    return pieces
