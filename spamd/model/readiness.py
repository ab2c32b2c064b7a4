"""When the model knows enough to tag mail. Imports no numpy, so that `spamd stats` starts quickly."""

from collections.abc import Mapping, Sequence

from spamd.config.learning import ModelSettings
from spamd.lesson import DAY, HAM, SPAM, Source

OF_EACH = 10
# An admin who has taught this many lessons over a day or more, nearly all of one class, has such mail.
# One lesson of the other class is then enough. A single one-sided batch shows no such thing.
ONE_SIDED = 100
FROM_ADMIN = (Source.ADMIN, Source.IMPORT)


def missing(taught: Sequence[float], given: Sequence[float], span: float) -> dict[str, int]:
    """From the lessons in force by label, ham first, and those that the admin gave over `span` seconds."""
    sides = (given[0], sum(given[1:]))
    if min(sides) >= 1 and sum(sides) >= ONE_SIDED and span >= DAY:
        return {HAM: 0, SPAM: 0}
    return {HAM: max(0, OF_EACH - round(taught[0])), SPAM: max(0, OF_EACH - round(sum(taught[1:])))}


def needs(
    settings: ModelSettings, counts: Mapping[tuple[str, Source], int], span: float = 0
) -> dict[str, int]:
    """How many more lessons of ham and of spam are needed, given those in force by label and source.

    `span` is the time from the admin's first lesson to the latest.

    >>> needs(ModelSettings(), {("spam", Source.REPORT): 25, ("ham", Source.SILENCE): 4})
    {'ham': 6, 'spam': 0}
    """
    taught, given = [0, 0], [0, 0]
    for (label, source), count in counts.items():
        taught[label != HAM] += count
        given[label != HAM] += count * (source in FROM_ADMIN)
    return missing(taught, given, span)
