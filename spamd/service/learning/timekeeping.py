"""Keeps a wrong clock from doing lasting harm. Nothing is deleted by a time that is not yet believed."""

import logging

from spamd.lesson import DAY
from spamd.store.timeline import ClockRecord, Timeline

log = logging.getLogger(__name__)

# A clock that moves further than this between two looks has leapt, and is believed once it has run as long.
LEAP_SECONDS = 3600
_NOTE_SECONDS = 60


def believed_time(timeline: Timeline, now: float) -> float:
    """`now`, or after a leap forward the time before it. Call it every few seconds.

    A long stop looks like a leap, and only delays expiry. The record is in the database, so it also covers
    a daemon that starts on a wrong clock, and a node whose clock differs from the others'.
    """
    stored = timeline.read()
    before = stored or ClockRecord(now, now, now)
    has_leapt = abs(now - before.seen) > LEAP_SECONDS
    steady_since = now if has_leapt else before.steady_since
    is_believed = now - before.believed <= LEAP_SECONDS or now - steady_since >= LEAP_SECONDS
    believed = max(before.believed, now) if is_believed else before.believed
    if stored is None or abs(now - before.seen) >= _NOTE_SECONDS:
        timeline.write(ClockRecord(believed, now, steady_since))
    if has_leapt:
        _log_leap(now - before.seen, is_believed)
    # Workers write for a moment after a leap, and a command on a wrong clock can write at any time.
    is_due = now - steady_since < _NOTE_SECONDS or now // LEAP_SECONDS != before.seen // LEAP_SECONDS
    if (
        is_due
        and abs(now - believed) <= LEAP_SECONDS
        and (moved := timeline.pull_back(horizon(believed), now))
    ):
        log.warning("a wrong clock had dated %d records in the future; they are now dated today", moved)
    return min(now, believed)


def horizon(believed: float) -> float:
    """Only a wrong clock gives a later time."""
    return believed + LEAP_SECONDS


def _log_leap(seconds: float, is_believed: bool) -> None:
    log.warning(
        "the clock is %.1f days %s than when spamd last looked%s",
        abs(seconds) / DAY,
        "later" if seconds > 0 else "earlier",
        "" if is_believed else ". In case it is wrong, expiry and learning from silence wait for an hour",
    )
