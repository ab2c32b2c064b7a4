"""Gives an excerpt its verdict. No I/O."""

from collections.abc import Callable

import msgspec

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model, Scores
from spamd.service.mirror import Mirror, pair
from spamd.service.policy import Policy
from spamd.service.users import normal
from spamd.service.verdict import Reason, Verdict

KNOWN_CORRESPONDENT = "known-correspondent"


def sole(users: tuple[str, ...]) -> str | None:
    """Whose taste counts. Several recipients of one copy share the verdict that anyone would get."""
    return users[0] if len(users) == 1 else None


class Judge:
    def __init__(self, settings: Settings, model: Callable[[], Model], mirror: Mirror) -> None:
        self.model = model
        self.mirror = mirror
        self.extractor = Extractor(settings.features)
        self.policy = Policy(settings)
        self._last: tuple[Excerpt, Features] | None = None

    def in_context(self, excerpt: Excerpt, users: tuple[str, ...]) -> Excerpt:
        """Adds what only the site knows about a message, so that a lesson keeps it too."""
        known = self.mirror.correspondents
        if known and any(pair(user, normal(excerpt.sender)) in known for user in users):
            return msgspec.structs.replace(excerpt, signs=(*excerpt.signs, KNOWN_CORRESPONDENT))
        return excerpt

    def scores(self, excerpt: Excerpt, user: str | None = None) -> Scores:
        last = self._last  # each recipient of one message needs the same features
        if last is None or last[0] is not excerpt:
            last = self._last = excerpt, self.extractor.extract(excerpt)
        return self.model().score(last[1], user)

    def verdict(self, excerpt: Excerpt, now: float, sender: str = "", users: tuple[str, ...] = ()) -> Verdict:
        verdict = self.policy.by_model(self.scores(excerpt, sole(users)).log_odds, self.model().ready)
        if listed := self.policy.by_list(excerpt, sender, users, verdict.score):
            return listed
        if override := self.mirror.overrides.against(verdict.label, excerpt, sole(users), now):
            return self.policy.by_rule(override.label, verdict.score, Reason.REPORTED)
        return verdict
