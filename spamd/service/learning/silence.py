"""Learning from silence: a verdict that an active user left uncorrected was probably right."""

from collections import Counter
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.lesson import DAY, HAM, SPAM, Source
from spamd.likeness.copy_key import copy_key
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model
from spamd.service.learning.usual_mail import usual_mail
from spamd.service.scan.policy import Policy
from spamd.service.scan.reading import make_lesson
from spamd.store.log.lessons import Selection
from spamd.store.records import Mail, first_id
from spamd.store.store import Store

CLEAR = 2.0  # points from the threshold
MIXED = 2.5  # log-odds of a passage against the verdict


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
    if silence.enabled and not settings.tagging.trial:
        # With more users than the sample has room for, the rest wait for the next run.
        due = sorted(due, key=lambda entry: entry[1])[: silence.sample]
        for user, since, until in due:
            quiet += _quiet_mail(
                store, extractor, user, since, until, silence.sample // len(due), silence.per_sender
            )
    if model.needs[HAM] > 0:
        chosen = _first_ham(model, quiet)
    else:
        chosen = [x for x in quiet if _still_holds(model, policy, settings.tagging.threshold, x)]
    lessons = [make_lesson(x.excerpt, x.mail.label, Source.SILENCE, now, x.user, x.mail) for x in chosen]
    added = store.lessons.append(lessons) if lessons else 0
    for user, _, until in due:
        store.people.settle(user, until)
    return added


def _quiet_mail(
    store: Store, extractor: Extractor, user: str, since: float, until: float, sample: int, per_sender: int
) -> list[_Quiet]:
    """An even sample of the user's mail that has no lesson."""
    start, end = first_id(since), first_id(until)
    usual = [x for x in usual_mail(store.mail.index(user), per_sender) if start <= x.id < end]
    if len(usual) > sample:
        usual = [usual[number * len(usual) // sample] for number in range(sample)]
    positions = store.lessons.about((), [x.id for x in usual])
    lessons = store.lessons.newest(Selection(positions=positions)) if positions else []
    taught = {lesson.mail_id for lesson in lessons if lesson.in_force}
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
    return quiet


def _still_holds(model: Model, policy: Policy, threshold: float, quiet: _Quiet) -> bool:
    """The shared model, with all that was reported since, agrees. One user's taste teaches nobody else."""
    label, score = policy.weigh(model.score(quiet.features).log_odds)
    if label != quiet.mail.label or abs(score - threshold) < CLEAR:
        return False
    # Spam amid good text would teach the wording of the one as the other, whichever its verdict was.
    return not model.is_mixed(quiet.features, label != HAM, MIXED)


def _first_ham(model: Model, quiet: list[_Quiet]) -> list[_Quiet]:
    """An untrained filter tags nothing, so nobody reports ham: take the half least like the reported spam."""
    untagged = [x for x in quiet if x.mail.label == HAM and not model.needs[SPAM]]
    untagged.sort(key=lambda x: model.score(x.features).bayes[1])
    return untagged[: len(untagged) // 2]
