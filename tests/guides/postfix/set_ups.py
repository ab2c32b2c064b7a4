"""The snippets of each set-up, and a site's own options beside them."""

from pathlib import Path

AFTER, BEFORE = "after-queue.master.cf", "before-queue.master.cf"
WEBMAIL = {AFTER: "webmail.master.cf", BEFORE: "webmail-before-queue.master.cf"}
RELEASED = {mode: Path(__file__).with_name(f"released-{mode}") for mode in (AFTER, BEFORE)}  # as in 0.1.0
FRIEND = "team@example.org"


def submission(*options):
    """For `replace`: the site's submission entry had these options before it gained ours."""
    anchor = "-o smtpd_sasl_auth_enable=yes"
    return {anchor: " -o ".join([anchor, *options])}
