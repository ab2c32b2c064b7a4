"""Learning from silence: a verdict that an active user left uncorrected is weak evidence that it was right."""

from collections import Counter

from spamd.lesson import DAY, HAM, Source
from spamd.mail.likeness import copy_key
from spamd.service.reading import make_lesson
from spamd.service.service import Service
from spamd.store.lessons import Lesson
from spamd.store.remembered import first_id

WAIT = 2 * DAY
SAMPLE = 300
PER_CAMPAIGN = 5


def learn_from_silence(service: Service) -> int:
    """Runs about hourly, on one node. Returns the number of new lessons.

    Mail counts once its recipient has been active after it arrived, and WAIT has passed since
    that activity: someone back from a holiday gets the same time to report as anyone else.
    """
    store, now, added = service.store, service.clock.now(), 0
    for user, since, until in store.people.unsettled(active_before=now - WAIT):
        ids = [x.decode() for x in store.mail.index(user, since)["id"]]
        ids = [x for x in ids if first_id(since) <= x < first_id(until)][:SAMPLE]
        lessons: list[Lesson] = []
        campaigns: Counter[str] = Counter()
        for mail, excerpt in (pair for _, pair in sorted(store.mail.get(ids).items())):
            label, _ = service.judge.policy.weigh(service.judge.scores(excerpt, user).log_odds)
            campaigns[copy_key(excerpt)] += 1
            if label == mail.label and (label == HAM or campaigns[copy_key(excerpt)] <= PER_CAMPAIGN):
                lessons.append(make_lesson(excerpt, label, Source.SILENCE, now, user, mail))
        added += store.lessons.append(lessons) if lessons else 0
        store.people.settle(user, until)
    return added
