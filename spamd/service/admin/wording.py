"""Phrases that the commands and the dashboard share."""

from collections.abc import Mapping


def size_of(count: float) -> str:
    """
    >>> size_of(131_072), size_of(2_400_000_000)
    ('131.1 kB', '2.4 GB')
    """
    for unit in ("kB", "MB"):
        if (count := count / 1000) < 999.95:
            return f"{count:.1f} {unit}"
    return f"{count / 1000:,.1f} GB"


def still_needed(needs: Mapping[str, int]) -> str:
    """
    >>> still_needed({"ham": 3, "spam": 1})
    '3 more lessons of ham and 1 more lesson of spam'
    """
    return " and ".join(f"{n:,} more lesson{'s' * (n != 1)} of {label}" for label, n in needs.items() if n)
