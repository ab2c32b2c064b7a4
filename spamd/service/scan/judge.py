"""Gives excerpts their verdicts. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import TOGETHER, Extractor
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model, Scores
from spamd.service.scan.mirror import Mirror, pair
from spamd.service.scan.overrides import LastWords
from spamd.service.scan.policy import Policy
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import normal
from spamd.service.users.recipients import ANYONE, Recipient

KNOWN_CORRESPONDENT = "known-correspondent"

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

    def in_context(self, excerpt: Excerpt, users: Iterable[str]) -> Excerpt:
        """Adds what only the site knows about a message, so that a lesson keeps it too."""
        known = self._mirror.correspondents
        if known and any(pair(user, normal(excerpt.sender)) in known for user in users):
            return msgspec.structs.replace(excerpt, signs=(*excerpt.signs, KNOWN_CORRESPONDENT))
        return excerpt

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
        by_excerpt: dict[Excerpt, list[int]] = defaultdict(list)
        for number, case in enumerate(cases):
            by_excerpt[case.excerpt].append(number)
        excerpts = list(by_excerpt)
        found: dict[int, Verdict] = {}
        for start in range(0, len(excerpts), TOGETHER):
            batch = excerpts[start : start + TOGETHER]
            for excerpt, features in zip(batch, self._extractor.extract_all(batch), strict=True):
                numbers = by_excerpt[excerpt]
                verdicts = self._verdicts([cases[number] for number in numbers], features, now)
                found.update(zip(numbers, verdicts, strict=True))
        return [found[number] for number in range(len(cases))]

    def as_one(self, judged: Sequence[tuple[Case, Verdict]], now: float) -> tuple[Case, Verdict]:
        """For recipients who share a copy: the lowest score if their labels agree, else anyone's verdict."""
        case, verdict = min(judged, key=lambda each: each[1].score)
        if all(other.label == verdict.label for _, other in judged):
            return case, verdict
        case = msgspec.structs.replace(case, recipient=ANYONE)
        return case, self.verdicts([case], now)[0]

    def _verdicts(self, cases: list[Case], features: Features, now: float) -> Iterator[Verdict]:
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
            if listed := policy.by_list(case.recipient, matches, verdict.score):
                verdict = listed
            elif override := words[verdict.label].against(verdict.label, case.recipient):
                verdict = policy.by_rule(override.label, verdict.score, Reason.REPORTED)
            yield msgspec.structs.replace(verdict, scores=own)


def _scores(model: Model, features: Features, users: list[str | None]) -> list[Scores]:
    """Users with no taste of their own share one."""
    if len(users) > 1:
        users = [None if model.taste.terms(features, user) is None else user for user in users]
    scores = {user: model.score(features, user) for user in dict.fromkeys(users)}
    return [scores[user] for user in users]
