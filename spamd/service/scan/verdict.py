"""What spamd decided about a message, and how that shows in its headers."""

from enum import StrEnum

import msgspec

from spamd.config.settings import Settings
from spamd.lesson import SPAM
from spamd.mail.edits.writing import Edits
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Scores


class Reason(StrEnum):
    MODEL = "model"
    UNTRAINED = "untrained"  # the model knows too little of ham or of spam to be believed
    REPORTED = "reported"  # a copy of reported mail
    ALLOWED = "allowed"
    BLOCKED = "blocked"
    EXEMPT = "exempt"
    GTUBE = "gtube"  # the string with which admins test a filter


class Verdict(msgspec.Struct, frozen=True, gc=False):
    label: str
    score: float
    is_spam: bool
    reason: Reason
    scores: Scores | None = None  # the model's own, before any rule


class Marker:
    """Turns a verdict into header edits."""

    def __init__(self, settings: Settings) -> None:
        self._tagging = settings.tagging
        self._known_tags = settings.tags
        self._labels = settings.labels
        tags = {SPAM: settings.tagging.tag} | {name: label.tag for name, label in settings.labels.items()}
        self._tags = tags if settings.tagging.subject else {}

    def edits(self, mail_id: str, verdict: Verdict, excerpt: Excerpt) -> Edits:
        status = (
            f"{'Yes' if verdict.is_spam else 'No'}, score={verdict.score:.2f} "
            f"required={self._tagging.threshold} reason={verdict.reason}"
        )
        if self._tagging.trial:
            return Edits(add=(("X-Spamd-Trial", f"{status} label={verdict.label} id={mail_id}"),))
        headers = [("X-Spam-Flag", "YES")] if verdict.is_spam else []
        headers += [("X-Spam-Level", "*" * min(int(verdict.score), 50)), ("X-Spam-Status", status)]
        if verdict.label in self._labels:
            headers.append(("X-Spam-Label", verdict.label))
        if checks := excerpt.checks:
            headers.append(("X-Spam-Checks", "; ".join(checks)))
        headers.append(("X-Spam-Id", mail_id))
        return Edits(tuple(headers), True, self._tags.get(verdict.label, ""), self._known_tags)

    def unscored(self) -> Edits:
        """A sender's own "X-Spam-Status: No" must not pass for ours because scoring failed."""
        return Edits(strip=not self._tagging.trial)
