"""Gives excerpts their verdicts. No I/O."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import TOGETHER, Extractor
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model
from spamd.service.scan.mirror import Mirror, pair
from spamd.service.scan.policy import Policy
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import normal

KNOWN_CORRESPONDENT = "known-correspondent"

T = TypeVar("T")


class Case(msgspec.Struct, frozen=True, gc=False):
    excerpt: Excerpt
    sender: str = ""  # of the envelope
    users: tuple[str, ...] = ()


def sole(users: tuple[str, ...]) -> str | None:
    """Whose taste counts. Several recipients of one copy share the verdict that anyone would get."""
    return users[0] if len(users) == 1 else None


class Judge:
    def __init__(self, settings: Settings, model: Callable[[], Model], mirror: Mirror) -> None:
        self._model, self._mirror = model, mirror
        self._extractor, self._policy = Extractor(settings.features), Policy(settings)

    def in_context(self, excerpt: Excerpt, users: tuple[str, ...]) -> Excerpt:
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
        """The same as one at a time, for half the work."""
        batches = (cases[start : start + TOGETHER] for start in range(0, len(cases), TOGETHER))
        return [verdict for batch in batches for verdict in self._verdicts(batch, now)]

    def _verdicts(self, cases: Sequence[Case], now: float) -> Iterator[Verdict]:
        distinct = list(dict.fromkeys(case.excerpt for case in cases))  # recipients share one message
        known = dict(zip(distinct, self._extractor.extract_all(distinct), strict=True))
        features, users = [known[case.excerpt] for case in cases], [sole(case.users) for case in cases]
        scores, is_ready = self.on_one_model(lambda model: (model.score_all(features, users), model.ready))
        for case, own in zip(cases, scores, strict=True):
            verdict = self._ruled(self._policy.by_model(own.log_odds, is_ready), case, now)
            yield msgspec.structs.replace(verdict, scores=own)

    def _ruled(self, verdict: Verdict, case: Case, now: float) -> Verdict:
        if listed := self._policy.by_list(case.excerpt, case.sender, case.users, verdict.score):
            return listed
        if override := self._mirror.overrides.against(verdict.label, case.excerpt, sole(case.users), now):
            return self._policy.by_rule(override.label, verdict.score, Reason.REPORTED)
        return verdict
