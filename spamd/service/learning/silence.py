"""Learning from silence: a verdict that an active user left uncorrected was probably right."""

import math
from collections import Counter
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.lesson import DAY, HAM, SPAM, Source
from spamd.likeness.copy_key import copy_key
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model
from spamd.model.readiness import OF_EACH
from spamd.service.learning.usual_mail import usual_mail
from spamd.service.scan.policy import Policy
from spamd.service.scan.reading import make_lesson
from spamd.store.lessons import Selection
from spamd.store.records import Mail, first_id
from spamd.store.store import Store

HAM_MARGIN = 3.2  # points under the threshold
MARGIN_OF_SKEW, MAX_SKEW = (
    1.3,
    20,
)  # further points for each factor of e by which ham lessons outnumber the rest
FIRST_SPAM = 3  # lessons of spam from which the first ham can be told
UNREPORTED_PER_REPORT = 1.5  # how much spam is assumed to hide among the mail that nobody reported
FIRST_HAM_SHARE = 0.6  # of the rest
PLAINLY_HAM, PLAINLY_SPAM = -1.2, 2.0  # hints, in log-odds
LIKENESS_WEIGHT = 0.4


@dataclass(frozen=True, slots=True)
class _Quiet:
    """A message on which its recipient said nothing."""

    user: str
    mail: Mail
    excerpt: Excerpt
    features: Features


def learn_from_silence(settings: Settings, store: Store, model: Model, now: float) -> int:
    """Runs about hourly, on one node. Returns the number of new lessons.

    Mail counts once its recipient has been active after it arrived, and the wait has passed since
    that activity: someone back from a holiday gets the same time to report as anyone else.
    """
    silence, extractor, policy = settings.silence, Extractor(settings.features), Policy(settings)
    due = store.people.unsettled(active_before=now - silence.wait_days * DAY)
    quiet: list[_Quiet] = []
    reported = 0
    if silence.enabled and not settings.tagging.trial:
        # With more users than the sample has room for, the rest wait for the next run.
        due = sorted(due, key=lambda entry: entry[1])[: silence.sample]
        for user, since, until in due:
            found, taught = _quiet_mail(
                store, extractor, user, since, until, silence.sample // len(due), silence.per_sender
            )
            quiet += found
            reported += taught
    if model.needs[HAM] > 0:
        chosen = _first_ham(model, quiet, reported)
    else:
        chosen = [x for x in quiet if _still_holds(model, policy, settings.tagging.threshold, x)]
    lessons = [make_lesson(x.excerpt, x.mail.label, Source.SILENCE, now, x.user, x.mail) for x in chosen]
    added = store.lessons.append(lessons) if lessons else 0
    for user, _, until in due:
        store.people.settle(user, until)
    return added


def _quiet_mail(
    store: Store, extractor: Extractor, user: str, since: float, until: float, sample: int, per_sender: int
) -> tuple[list[_Quiet], int]:
    """An even sample of the user's mail that has no lesson, and how many others of it were taught as spam."""
    start, end = first_id(since), first_id(until)
    usual = [x for x in usual_mail(store.mail.index(user), per_sender) if start <= x.id < end]
    if len(usual) > sample:
        usual = [usual[number * len(usual) // sample] for number in range(sample)]
    positions = store.lessons.about((), [x.id for x in usual])
    lessons = store.lessons.newest(Selection(positions=positions)) if positions else []
    taught = {lesson.mail_id: lesson.label for lesson in lessons if lesson.in_force}
    remembered = store.mail.get([x.id for x in usual if x.id not in taught])
    quiet = []
    newcomers: Counter[str] = Counter()
    for mail_id, is_regular in usual:
        if mail_id in remembered and not remembered[mail_id][0].trial:
            mail, excerpt = remembered[mail_id]
            if not is_regular:  # one domain can make up any number of addresses
                newcomers[key := copy_key(excerpt)] += 1
                if newcomers[key] > per_sender:
                    continue
            quiet.append(_Quiet(user, mail, excerpt, extractor.extract(excerpt)))
    return quiet, sum(label != HAM for label in taught.values())


def _still_holds(model: Model, policy: Policy, threshold: float, quiet: _Quiet) -> bool:
    """The shared model, with all that was reported since, agrees. One user's taste teaches nobody else."""
    label, score = policy.weigh(model.score(quiet.features).log_odds)
    # A model that knows little spam takes new spam for ham. Learning that would leave it knowing less.
    ham, *others = model.state.taught.tolist()
    skew = min(MAX_SKEW, max(1, ham / max(1, sum(others))))
    margin = HAM_MARGIN + MARGIN_OF_SKEW * math.log(skew)
    is_clear = label != HAM or score < threshold - margin
    return label == quiet.mail.label and is_clear


def _first_ham(model: Model, quiet: list[_Quiet], reported: int) -> list[_Quiet]:
    """An untrained filter tags nothing, so nobody reports ham: take the mail least like the reported spam."""
    if OF_EACH - model.needs[SPAM] < FIRST_SPAM:
        return []
    untagged = [x for x in quiet if x.mail.label == HAM]
    spam = reported * UNREPORTED_PER_REPORT
    room = FIRST_HAM_SHARE * (len(untagged) - spam)
    untagged.sort(key=lambda x: x.features.hints.total + LIKENESS_WEIGHT * model.score(x.features).bayes[1])
    return [
        x
        for rank, x in enumerate(untagged, 1)
        if x.features.hints.total < (PLAINLY_SPAM if rank <= room else PLAINLY_HAM)
    ]
