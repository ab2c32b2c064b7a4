"""Which recipients of a message share a copy, and so one id, one verdict and one remembered message."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from enum import Enum, auto

from spamd.service.scan.judge import Case
from spamd.service.scan.verdict import Verdict


class Copies(Enum):
    """How many a door can hand on."""

    ONE = auto()
    BY_VERDICT = auto()  # each costs a transaction, so a mere difference in score gets none
    BY_SCORE = auto()  # each recipient has a transaction anyway


def share_out(judged: Sequence[tuple[Case, Verdict]], copies: Copies) -> list[list[int]]:
    """For each copy, the places of its recipients."""
    if copies is Copies.ONE or len(judged) == 1:
        return [list(range(len(judged)))]
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for place, (case, verdict) in enumerate(judged):
        kind = (verdict.label, verdict.reason, case.excerpt.facts)
        groups[(kind, verdict.score) if copies is Copies.BY_SCORE else kind].append(place)
    return list(groups.values())
