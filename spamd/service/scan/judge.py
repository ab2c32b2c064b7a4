"""Gives excerpts their verdicts. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import Fact
from spamd.model.model import Model, Scores
from spamd.service.contacts.recognition import Recognition
from spamd.service.scan.mirror import Mirror
from spamd.service.scan.overrides import LastWords
from spamd.service.scan.policy import Policy
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import domain_of, own_domains
from spamd.service.users.recipients import ANYONE, Recipient

T = TypeVar("T")


class Case(msgspec.Struct, frozen=True, gc=False):
    """A message for one recipient."""

    excerpt: Excerpt
    sender: str = ""  # of the envelope
    recipient: Recipient = ANYONE
    client: str = ""  # its IP address


class Judge:
    def __init__(self, settings: Settings, model: Callable[[], Model], mirror: Mirror) -> None:
        self._model, self._mirror = model, mirror
        self._extractor, self._policy = Extractor(settings.features), Policy(settings)
        self._domains = tuple(own_domains(settings))

    def cases(self, message: Case, recipients: Sequence[Recipient], apart: bool = False) -> list[Case]:
        """One for each recipient, with what the site knows of the sender, so that a lesson keeps that too.

        Several users' own contacts count only in copies that are `apart`, since a score would show them.
        """
        if apart or len(recipients) == 1 or all(x == recipients[0] for x in recipients):
            return [self._in_context(message, x, x.names) for x in recipients]
        shared = self._in_context(message, recipients[0], ())
        return [msgspec.structs.replace(shared, recipient=x) for x in recipients]

    def spared(self, case: Case, verdict: Verdict, now: float) -> tuple[Case, Verdict]:
        """A verdict for this recipient alone, if the shared one tags mail from their correspondent."""
        if verdict.is_spam and Fact.CORRESPONDENT not in case.excerpt.facts:
            own = self._in_context(case, case.recipient, case.recipient.names)
            if Fact.CORRESPONDENT in own.excerpt.facts and not (new := self.verdicts([own], now)[0]).is_spam:
                return own, new
        return case, verdict

    def _in_context(self, case: Case, recipient: Recipient, names: Sequence[str]) -> Case:
        ours, overrides = self._domains or (domain_of(recipient.user),), self._mirror.overrides
        facts = Recognition(self._mirror.contacts, overrides.opinions, case.excerpt, names, ours).facts()
        if overrides.imitations.is_genuine(case.excerpt):
            facts += (Fact.GENUINE.value,)
        return Case(msgspec.structs.replace(case.excerpt, facts=facts), case.sender, recipient, case.client)

    def on_one_model(self, work: Callable[[Model], T]) -> T:
        """Starts over if the model was replaced meanwhile, because the old one's memory is then wiped."""
        while True:
            model = self._model()
            try:
                result = work(model)
            except Exception:
                if self._model() is model:
                    raise
            else:
                if self._model() is model:
                    return result

    def verdicts(self, cases: Sequence[Case], now: float) -> list[Verdict]:
        """The same as one at a time. What the recipients of a message have in common is worked out once."""
        if len(cases) == 1:
            return list(self._verdicts(cases, self._extractor.extract(cases[0].excerpt), now))
        by_excerpt: dict[Excerpt, list[int]] = defaultdict(list)
        for number, case in enumerate(cases):
            by_excerpt[case.excerpt].append(number)
        found: dict[int, Verdict] = {}
        for numbers, features in zip(
            by_excerpt.values(), self._extractor.extract_all([*by_excerpt]), strict=True
        ):
            verdicts = self._verdicts([cases[number] for number in numbers], features, now)
            found.update(zip(numbers, verdicts, strict=True))
        return [found[number] for number in range(len(cases))]

    def as_one(self, judged: Sequence[tuple[Case, Verdict]], now: float) -> tuple[Case, Verdict]:
        """For recipients who share a copy: the lowest score if their labels agree, else anyone's verdict."""
        if len(judged) == 1:
            return judged[0]
        case, verdict = min(judged, key=lambda each: each[1].score)
        if all(other.label == verdict.label for _, other in judged):
            return case, verdict
        case = msgspec.structs.replace(case, recipient=ANYONE)
        return case, self.verdicts([case], now)[0]

    def _verdicts(self, cases: Sequence[Case], features: Features, now: float) -> Iterator[Verdict]:
        """All these have one excerpt."""
        users = [case.recipient.user or None for case in cases]
        scores, is_ready = self.on_one_model(lambda model: (_scores(model, features, users), model.ready))
        policy, lists, excerpt = self._policy, self._mirror.lists, cases[0].excerpt
        senders: dict[tuple[str, str], dict[str, bool]] = {}
        words: dict[str, LastWords] = {}
        for case, own in zip(cases, scores, strict=True):
            verdict = policy.by_model(own.log_odds, is_ready)
            if (origin := (case.sender, case.client)) not in senders:
                senders[origin] = lists.senders(excerpt, *origin)
            if verdict.label not in words:
                words[verdict.label] = self._mirror.overrides.disputing(verdict.label, excerpt, now)
            matches = lists.matches(excerpt, senders[origin], case.recipient) if senders[origin] else ()
            if listed := policy.by_list(excerpt.text, case.recipient, matches, verdict.score):
                verdict = listed
            elif override := words[verdict.label].against(verdict.label, case.recipient):
                verdict = policy.by_rule(override.label, verdict.score, Reason.REPORTED)
            yield msgspec.structs.replace(verdict, scores=own)


def _scores(model: Model, features: Features, users: list[str | None]) -> list[Scores]:
    """Users with no taste of their own share one."""
    if len(users) == 1:
        return [model.score(features, users[0])]
    users = [None if model.taste.terms(features, user) is None else user for user in users]
    scores = {user: model.score(features, user) for user in dict.fromkeys(users)}
    return [scores[user] for user in users]
