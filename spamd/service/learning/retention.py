"""Keeps the database bounded."""

import logging

from spamd.config.settings import Retention
from spamd.lesson import DAY
from spamd.service.contacts.book import LIFETIMES
from spamd.service.learning.timekeeping import horizon
from spamd.store.records import Tie
from spamd.store.store import Store

log = logging.getLogger(__name__)

HISTORY_SECONDS = 400 * DAY
SLACK = 1.1  # trimming the log costs a rebuild, so it waits until there is this much too many


def expire(store: Store, retention: Retention, now: float) -> bool:
    """Does a short part of the work. True if more is left. `now` must be a believed time."""
    oldest_mail = now - retention.mail_days * DAY
    if store.mail.expire(oldest_mail):
        return True
    # Mail that a wrong clock dated in the future came before its last leap.
    if (clock := store.timeline.read()) and clock.steady_since < oldest_mail:
        store.mail.drop_after(horizon(max(now, clock.believed)))
    store.people.expire(active_before=oldest_mail - DAY, wrote_before=now - LIFETIMES[Tie.WROTE])
    store.contacts.expire({tie: now - lifetime for tie, lifetime in LIFETIMES.items()})
    store.history.expire(now - HISTORY_SECONDS)
    if store.lessons.count() > SLACK * retention.lessons:
        log.info(
            "dropped %d lessons, to stay within retention.lessons", store.lessons.trim(retention.lessons)
        )
    return False
