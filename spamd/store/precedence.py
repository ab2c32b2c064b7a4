"""Which lesson outranks which. No SQL."""

from typing import Any

from spamd.lesson import Source

_RANK = {Source.SILENCE: 0, Source.REPLY: 1, Source.IMPORT: 2, Source.REPORT: 3, Source.ADMIN: 3}
_STATED = 3
WEAK = [source for source in Source if _RANK[source] < _STATED]


def contest(
    label: str, source: Source, teacher: str, standing: list[dict[str, Any]]
) -> tuple[bool, dict[str, Any] | None]:
    """Whether a lesson is news, given those in force about its message, and which one it replaces.

    A message has one weak lesson, or one stated lesson from each teacher who spoke.
    """
    rank = _RANK[source]
    for other in standing:
        other_rank = _RANK[other["source"]]
        if rank == other_rank == _STATED and other["teacher"] != teacher:
            continue
        changes_mind = rank == other_rank and other["label"] != label and not source.is_inferred
        return (True, other) if rank > other_rank or changes_mind else (False, None)
    return True, None
