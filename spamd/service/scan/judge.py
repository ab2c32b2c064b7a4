"""Gives excerpts their verdicts. No I/O."""

from collections.abc import Callable, Sequence

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import TOGETHER, Extractor
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model, Scores
from spamd.service.scan.mirror import Mirror, pair
from spamd.service.scan.policy import Policy
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import normal

KNOWN_CORRESPONDENT = "known-correspondent"


class Case(msgspec.Struct, frozen=True, gc=False):
    excerpt: Excerpt
    sender: str = ""  # of the envelope
    users: tuple[str, ...] = ()


def sole(users: tuple[str, ...]) -> str | None:
    """Whose taste counts. Several recipients of one copy share the verdict that anyone would get."""
    return users[0] if len(users) == 1 else None


class Judge:
    def __init__(self, settings: Settings, model: Callable[[], Model], mirror: Mirror) -> None:
        self.model = model
        self.mirror = mirror
        self.extractor = Extractor(settings.features)
        self.policy = Policy(settings)
        self._known: dict[int, tuple[Excerpt, Features]] = {}  # by id; holding the excerpt keeps that unique

    def in_context(self, excerpt: Excerpt, users: tuple[str, ...]) -> Excerpt:
        """Adds what only the site knows about a message, so that a lesson keeps it too."""
        known = self.mirror.correspondents
        if known and any(pair(user, normal(excerpt.sender)) in known for user in users):
            return msgspec.structs.replace(excerpt, signs=(*excerpt.signs, KNOWN_CORRESPONDENT))
        return excerpt

    def scores(self, excerpt: Excerpt, user: str | None = None) -> Scores:
        return self.model().score(self._features([excerpt])[0], user)

    def verdict(self, excerpt: Excerpt, now: float, users: tuple[str, ...] = ()) -> Verdict:
        return self.verdicts([Case(excerpt, users=users)], now)[0]

    def verdicts(self, cases: Sequence[Case], now: float) -> list[Verdict]:
        """The same as one at a time, for half the work."""
        model, verdicts = self.model(), []
        is_ready = model.ready
        for start in range(0, len(cases), TOGETHER):
            batch = cases[start : start + TOGETHER]
            features = self._features([case.excerpt for case in batch])
            scores = model.score_all(features, [sole(case.users) for case in batch])
            for case, own in zip(batch, scores, strict=True):
                verdicts.append(self._ruled(self.policy.by_model(own.log_odds, is_ready), case, now))
        return verdicts

    def _ruled(self, verdict: Verdict, case: Case, now: float) -> Verdict:
        if listed := self.policy.by_list(case.excerpt, case.sender, case.users, verdict.score):
            return listed
        if override := self.mirror.overrides.against(verdict.label, case.excerpt, sole(case.users), now):
            return self.policy.by_rule(override.label, verdict.score, Reason.REPORTED)
        return verdict

    def _features(self, excerpts: list[Excerpt]) -> list[Features]:
        """The recipients of one message share its features, also from one call to the next."""
        known, keys = self._known, list(map(id, excerpts))
        if new := [
            excerpt for key, excerpt in dict(zip(keys, excerpts, strict=True)).items() if key not in known
        ]:
            found = zip(new, self.extractor.extract_all(new), strict=True)
            known = {key: known[key] for key in keys if key in known} | {id(x[0]): x for x in found}
            self._known = known
        return [known[key][1] for key in keys]
