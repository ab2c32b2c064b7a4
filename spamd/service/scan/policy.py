"""From the model's scores to a verdict: the threshold, and the rules that stand above the model."""

import math
from collections.abc import Iterable

from spamd.config.settings import Settings
from spamd.lesson import HAM, SPAM
from spamd.model.scale import to_score
from spamd.service.scan.lists import Match
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import is_listed, listing
from spamd.service.users.recipients import Recipient
from spamd.store.lists import Rule

RULE_MARGIN = 5.0  # how far from the threshold a rule puts a score, at least
GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_ALWAYS_REACHABLE = ("postmaster", "abuse")  # RFC 5321 4.5.1 and RFC 2142 4


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._labels = settings.label_names
        self._threshold = settings.tagging.threshold
        self._refuse_above = None if settings.tagging.trial else settings.policy.refuse_above
        self._junk = settings.junk_labels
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

    def by_list(
        self, text: str, recipient: Recipient, matches: Iterable[Match], score: float
    ) -> Verdict | None:
        if self._is_exempt(recipient):
            return self.by_rule(HAM, score, Reason.EXEMPT)
        if GTUBE in text:
            return self.by_rule(SPAM, score, Reason.GTUBE)
        for match in matches:
            if match.entry.rule is Rule.BLOCK:
                return self.by_rule(SPAM, score, Reason.BLOCKED)
            if match.applies:
                return self.by_rule(HAM, score, Reason.ALLOWED)
        return None

    def refuses(self, verdict: Verdict, recipient: Recipient) -> bool:
        if self._refuse_above is None or not verdict.is_spam:
            return False
        if verdict.score <= self._refuse_above and verdict.reason is not Reason.BLOCKED:
            return False
        if verdict.reason is Reason.MODEL and not self._is_spam_by_lessons(verdict):
            return False
        return not any(name.partition("@")[0] in _ALWAYS_REACHABLE for name in recipient.names)

    def _is_spam_by_lessons(self, verdict: Verdict) -> bool:
        """Built-in knowledge alone may tag mail, which its reader can undo, but never refuse it."""
        return verdict.scores is not None and self.weigh(verdict.scores.of_lessons)[0] in self._junk

    def _is_exempt(self, recipient: Recipient) -> bool:
        return bool(self._exempt) and any(is_listed(name, self._exempt) for name in recipient.names)


def _log_sum(ranked: list[tuple[float, str]]) -> float:
    top = ranked[0][0]
    return top + math.log(sum(math.exp(value - top) for value, _ in ranked))
