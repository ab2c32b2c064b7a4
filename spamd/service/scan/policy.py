"""From the model's scores to a verdict: the threshold, and the rules that stand above the model."""

import math

from spamd.config.settings import Settings
from spamd.lesson import HAM, SPAM
from spamd.mail.excerpt import Excerpt
from spamd.mail.origin import is_proven
from spamd.model.scale import to_score
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import is_listed, listing, normal

RULE_MARGIN = 5.0  # how far from the threshold a rule puts a score, at least
_ALWAYS_REACHABLE = ("postmaster", "abuse")  # RFC 5321 4.5.1 and RFC 2142 4


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._labels = settings.label_names
        self._threshold = settings.tagging.threshold
        self._refuse_above = None if settings.tagging.trial else settings.policy.refuse_above
        self._junk = settings.junk_labels
        self._allow, self._block = listing(settings.policy.allow), listing(settings.policy.block)
        self._exempt = listing(settings.policy.exempt)

    def weigh(self, log_odds: tuple[float, ...]) -> tuple[str, float]:
        """The label, and the score: junk labels together against the others."""
        if len(log_odds) == 2:
            score = to_score(log_odds[1])
            return SPAM if self._reaches_threshold(score) else HAM, score
        ranked = sorted(zip(log_odds, self._labels, strict=True), key=lambda pair: -pair[0])
        junk, wanted = ([x for x in ranked if (x[1] in self._junk) == side] for side in (True, False))
        score = to_score(_log_sum(junk) - _log_sum(wanted))
        return (junk if self._reaches_threshold(score) else wanted)[0][1], score

    def _reaches_threshold(self, score: float) -> bool:
        return round(score, 2) >= self._threshold  # as the header prints it

    def by_model(self, log_odds: tuple[float, ...], ready: bool) -> Verdict:
        label, score = self.weigh(log_odds)
        if ready:
            return Verdict(label, score, label in self._junk, Reason.MODEL)
        # Scores keep their order but stay under the threshold, since Sieve rules may test the level.
        excess = score - (self._threshold - 1)
        score = score - excess + 0.99 * excess / (1 + excess) if excess > 0 else score
        return Verdict(HAM, score, False, Reason.UNTRAINED)

    def by_rule(self, label: str, score: float, reason: Reason) -> Verdict:
        if label in self._junk:
            return Verdict(label, max(score, self._threshold + RULE_MARGIN), True, reason)
        return Verdict(label, min(score, self._threshold - RULE_MARGIN), False, reason)

    def by_list(self, excerpt: Excerpt, sender: str, users: tuple[str, ...], score: float) -> Verdict | None:
        if self._exempt and users and all(is_listed(user, self._exempt) for user in users):
            return self.by_rule(HAM, score, Reason.EXEMPT)
        if self._allow and is_listed(normal(excerpt.sender), self._allow) and is_proven(excerpt):
            return self.by_rule(HAM, score, Reason.ALLOWED)
        if self._block and any(is_listed(normal(x), self._block) for x in (excerpt.sender, sender)):
            return self.by_rule(SPAM, score, Reason.BLOCKED)
        return None

    def refuses(self, verdict: Verdict, recipients: tuple[str, ...], users: tuple[str, ...]) -> bool:
        if self._refuse_above is None or not verdict.is_spam:
            return False
        if verdict.score <= self._refuse_above and verdict.reason is not Reason.BLOCKED:
            return False
        names = [*map(normal, recipients), *users]
        return not any(x.partition("@")[0] in _ALWAYS_REACHABLE or is_listed(x, self._exempt) for x in names)


def _log_sum(ranked: list[tuple[float, str]]) -> float:
    top = ranked[0][0]
    return top + math.log(sum(math.exp(value - top) for value, _ in ranked))
