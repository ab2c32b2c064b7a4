"""Whether each rule under `policy` has a way to act."""

from collections.abc import Collection, Iterator

from spamd.config.settings import Settings
from spamd.setup.finding import Finding, problem, warning


def check_refusing(settings: Settings, listeners: Collection[str]) -> Iterator[Finding]:
    """`listeners` are those that mail from outside may come through."""
    if settings.policy.refuse_above is None:
        return
    is_live = "inbound" in listeners and settings.inbound.before_queue
    if settings.tagging.trial:
        yield warning("policy.refuse_above does nothing in a trial", "Remove tagging.trial when it is over")
    elif not (is_live or "milter" in listeners or "spamc" in listeners):
        yield problem(
            "policy.refuse_above does nothing, since mail is already queued when spamd sees it",
            "Remove it, or use the milter or the before-queue set-up",
        )
