"""Phrases that the commands and the dashboard share."""

from collections.abc import Mapping

from spamd.lesson import Source
from spamd.service.admin.overview import Period
from spamd.store.lists import SITE, ListEntry, Rule

_ORIGINS = {
    Source.ADMIN: "taught by the admin",
    Source.IMPORT: "imported",
    Source.REPORT: "reported by {}",
    Source.REPLY: "answered by {}",
    Source.SILENCE: "left uncorrected by {}",
}


def origin(source: Source, teacher: str | None) -> str:
    return _ORIGINS[source].format(teacher or "its recipient")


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


def how_long_kept(days: float) -> str:
    return f"Mail is kept for {days:g} day{'s' * (days != 1)}."


def trend(total: Period, before: Period, span: str) -> str:
    """
    >>> trend(Period(0, messages=500, misses=10), Period(0, messages=100, misses=10), "7 days")
    'down from 10.0% in the 7 days before'
    """
    if not before.messages:
        return f"no mail in the {span} before"
    now, then = f"{total.error_rate:.1%}", f"{before.error_rate:.1%}"
    way = (
        "the same as"
        if now == then
        else f"{'up' if total.error_rate > before.error_rate else 'down'} from {then}"
    )
    return f"{way} in the {span} before"


def whose(scope: str) -> str:
    return "everyone" if scope == SITE else f"everyone {scope}" if scope.startswith("@") else scope


def tell_entry(entry: ListEntry) -> str:
    """
    >>> tell_entry(ListEntry("@example.com", "example.org", Rule.BLOCK))
    'example.org is blocked for everyone @example.com'
    """
    state = {Rule.ALLOW: "allowed", Rule.ALLOW_UNVERIFIED: "allowed unverified", Rule.BLOCK: "blocked"}
    return f"{entry.sender} is {state[entry.rule]} for {whose(entry.scope)}"
