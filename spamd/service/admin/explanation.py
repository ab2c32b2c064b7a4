"""Why a message gets its verdict: the rule that decided, the evidence, and the lessons that bear on it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.model.model import Model
from spamd.service.admin.bearings import Bearing, bearings
from spamd.service.admin.summary import summary
from spamd.service.admin.weighing import FAINTEST, Clue, clues_kept, weigh
from spamd.service.admin.wording import still_needed, tell_entry
from spamd.service.clock import Clock
from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.lists import Lists
from spamd.service.scan.mirror import Mirror
from spamd.service.scan.policy import Policy
from spamd.service.scan.verdict import Reason, Verdict
from spamd.service.users.names import domain_of
from spamd.store.log.feed import Feed
from spamd.store.records import Mail

LESSONS_SHOWN = 10

_BECAUSE: dict[str, str] = {
    Reason.MODEL: "It is scored on the evidence below.",
    Reason.UNTRAINED: "The model knows too little to be believed, so it tags nothing.",
    Reason.REPORTED: "A lesson about this message or a near copy overrides the model.",
    Reason.ALLOWED: "The sender is allowed.",
    Reason.BLOCKED: "The sender is blocked.",
    Reason.GTUBE: "It has the GTUBE string, with which admins test a filter.",
    Reason.EXEMPT: "Every recipient is in policy.exempt.",
}
_BY_PASSAGE = " Only one passage of the text counts, because the rest looks like padding."
_ADJUSTMENTS = {Reason.UNTRAINED: "held back while untrained", Reason.REPORTED: "override"}
_PLAIN_NAMES = {"baseline": "what no single clue accounts for"}


def plain_name(share: str) -> str:
    return _PLAIN_NAMES.get(share, share)


@dataclass(frozen=True, slots=True)
class Account:
    for_spam: list[Clue]
    for_ham: list[Clue]
    rest: dict[str, float]  # with the clues, it adds up to the score

    @property
    def totals(self) -> dict[str, float]:
        shown = {"strongest for spam": self.for_spam, "strongest for ham": self.for_ham}
        return {name: sum(x.points for x in clues) for name, clues in shown.items() if clues} | self.rest


@dataclass(frozen=True, slots=True)
class Explanation:
    """The first two are of the arrival, if the message is remembered. The rest is as things stand now."""

    summary: str
    clues_then: list[Clue]  # on the verdict's side; none if a rule decided
    verdict: Verdict
    because: str
    fixed: dict[str, float]  # the baseline, and what a rule added
    shares: dict[str, float]  # each model's, and the fixed ones: they add up to the score
    clues: list[Clue]  # strongest first
    lessons: list[Bearing]
    listed: list[str]  # why other allow and block entries that name the sender do not decide

    def account(self, strongest: int) -> Account:
        for_spam = [x for x in self.clues if x.points >= FAINTEST][:strongest]
        for_ham = [x for x in self.clues if x.points <= -FAINTEST][:strongest]
        others = sum(x.points for x in self.clues) - sum(x.points for x in (*for_spam, *for_ham))
        return Account(for_spam, for_ham, {"all other evidence": others} | self.fixed)


class Explainer:
    def __init__(self, settings: Settings, feed: Feed, mirror: Mirror, clock: Clock) -> None:
        self._settings, self._feed, self._mirror, self._clock = settings, feed, mirror, clock
        self._extractor, self._policy = Extractor(settings.features), Policy(settings)

    def explain(self, model: Model, cases: Sequence[Case], mail: Mail | None) -> Explanation:
        """One message, for each of its recipients. Blocks, and the mirror must be fresh."""
        now, judge = self._clock.now(), Judge(self._settings, lambda: model, self._mirror)
        case, verdict = judge.as_one(list(zip(cases, judge.verdicts(cases, now), strict=True)), now)
        excerpt, user = case.excerpt, case.recipient.user or None
        weighing = weigh(model, self._extractor, self._policy, excerpt, user)
        fixed, decisive = {"baseline": weighing.baseline}, None
        if verdict.reason is not Reason.MODEL and abs(added := verdict.score - weighing.score) > 1e-6:
            fixed[_ADJUSTMENTS.get(verdict.reason, f"{verdict.reason} by policy")] = added
        if verdict.reason is Reason.REPORTED and verdict.scores:
            by_model = self._policy.by_model(verdict.scores.log_odds, model.ready)
            decisive = self._mirror.overrides.disputing(by_model.label, excerpt, now).against(
                by_model.label, case.recipient
            )
        lessons = bearings(self._feed, excerpt, decisive.position if decisive else None)
        listed = _tell_matches(self._mirror.lists, case, verdict.reason)
        is_by_entry = verdict.reason in (Reason.ALLOWED, Reason.BLOCKED) and listed
        because = listed.pop(0) if is_by_entry else self._because(model, verdict)
        if mail:
            is_junk, kept = (
                mail.label in self._settings.junk_labels,
                mail.reason == Reason.MODEL and mail.clues,
            )
            then = [x for x in clues_kept(self._extractor, excerpt, kept or b"") if (x.points > 0) == is_junk]
            sentence = summary(mail.label, is_junk, mail.reason, mail.fate, then)
        else:
            then, sentence = [], summary(verdict.label, verdict.is_spam, verdict.reason, "", weighing.clues)
        return Explanation(
            summary=sentence,
            clues_then=then,
            verdict=verdict,
            because=because + _BY_PASSAGE * weighing.is_by_passage,
            fixed=fixed,
            shares=weighing.shares | fixed,
            clues=weighing.clues,
            lessons=list(itertools.islice(lessons, LESSONS_SHOWN)),
            listed=listed,
        )

    def _because(self, model: Model, verdict: Verdict) -> str:
        text = _BECAUSE[verdict.reason]
        if verdict.reason is Reason.UNTRAINED and (needs := still_needed(model.needs)):
            return f"{text} It needs {needs}."
        if verdict.reason is Reason.MODEL:
            return f"{text} Spam starts at {self._settings.tagging.threshold:g} points."
        return text


def _tell_matches(lists: Lists, case: Case, reason: Reason) -> list[str]:
    """On each entry that names the sender: first the one that decides, then why the others don't."""
    excerpt, sentences = case.excerpt, []
    outdone = "the recipient is exempt" if reason is Reason.EXEMPT else ""
    for match in lists.matches(excerpt, lists.senders(excerpt, case.sender, case.client), case.recipient):
        stated = tell_entry(match.entry) + f" by policy.{match.entry.rule}" * match.in_settings
        if outdone:
            sentences.append(f"{stated}, but {outdone}.")
        elif match.applies:
            sentences.insert(0, f"{stated}, which decides.")
            outdone = "a narrower entry decides"
        else:
            checks = ", ".join(excerpt.authentication) or "none was made"
            domain = domain_of(excerpt.sender)
            sentences.append(f"{stated}, but no SPF, DKIM or DMARC check passed for {domain} ({checks}).")
    return sentences
