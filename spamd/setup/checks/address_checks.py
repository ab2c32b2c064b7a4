"""Whether Postfix and spamd agree on domains, aliases and feedback addresses."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from spamd.config.postfix_tools import words
from spamd.config.settings import Settings
from spamd.service.users.names import own_domains
from spamd.service.users.secret_keys import new_key
from spamd.setup.finding import AS_PRINTED, Finding, problem, warning
from spamd.setup.postconf import Daemon, Postconf

_UNLISTED = "reject_unlisted_recipient}}"
_MAILBOX_TABLES = ("virtual_alias_maps", "virtual_mailbox_maps", "relay_recipient_maps")


def _addresses(settings: Settings, postfix: Postconf) -> list[str]:
    domains = own_domains(settings) or postfix.domains()
    return list(
        dict.fromkeys(
            x if "@" in x else f"{x}@{domain}" for x in settings.feedback_names for domain in domains[:10]
        )
    )


def _mailbox_of(address: str, postfix: Postconf) -> str | None:
    local, _, domain = address.partition("@")
    tables = [table for name in _MAILBOX_TABLES for table in words(postfix.main.get(name, ""))]
    is_local = domain in words(postfix.main.get("mydestination", "").lower())
    local_tables = words(postfix.main.get("local_recipient_maps", "")) if is_local else []
    return postfix.lookup(address, *tables) or postfix.lookup(local, *local_tables)


def check_mailboxes(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    for address in _addresses(settings, postfix):
        if _mailbox_of(address, postfix):
            yield warning(
                f"{address} is a real mailbox or alias, which would no longer get your users' mail",
                "Remove it from Postfix, or choose other addresses under feedback in the settings",
            )


def reject_unlisted_but_feedback(settings: Settings) -> str:
    """A restriction that never permits, so it can stand anywhere among the site's own."""
    names = (re.escape(x) + "$$" if "@" in x else re.escape(x) + "([+].*)?@" for x in settings.feedback_names)
    pattern = "|".join(names).replace("\\-", "-")
    return f"check_recipient_access regexp:{{{{!/^({pattern})/ {_UNLISTED}"


def is_unlisted_table(word: str) -> bool:
    return word.startswith("regexp:{{!/") and word.endswith(_UNLISTED)


def check_feedback_is_accepted(settings: Settings, postfix: Postconf, daemon: Daemon) -> Iterator[Finding]:
    for table in filter(is_unlisted_table, daemon.words("smtpd_relay_restrictions")):
        for address in (x for x in _addresses(settings, postfix) if postfix.lookup(x, table)):
            yield problem(
                f"Postfix's {daemon.name} refuses {address} as unknown",
                "Add its name to the pattern in that entry's smtpd_relay_restrictions",
            )
    rules = daemon.words("smtpd_recipient_restrictions")
    always = daemon.parameters.get("smtpd_reject_unlisted_recipient") == "yes"
    if daemon.command != "smtpd" or not (always or "reject_unlisted_recipient" in rules):
        return
    earlier = [] if always else rules[: rules.index("reject_unlisted_recipient")]
    tables = [table for rule, table in itertools.pairwise(earlier) if rule == "check_recipient_access"]

    def is_accepted(address: str) -> bool:
        access = postfix.lookup(address, *tables) or postfix.lookup(address.partition("@")[0] + "@", *tables)
        return (
            (access or "").upper() == "OK"
            or "permit_sasl_authenticated" in earlier
            or bool(_mailbox_of(address, postfix))
        )

    if refused := [address for address in _addresses(settings, postfix) if not is_accepted(address)]:
        yield problem(
            f"Postfix's {daemon.name} refuses {', '.join(refused[:4])} as unknown",
            f"Turn smtpd_reject_unlisted_recipient off and list them in check_recipient_access, {AS_PRINTED}",
        )


def check_domains(settings: Settings, postfix: Postconf) -> Iterator[Finding]:
    own = own_domains(settings)
    # A host's own name, such as mx.example.com, needs no feedback addresses.
    missing = [x for x in postfix.domains() if x not in own and x.partition(".")[2] not in own]
    if own and missing:
        yield warning(f"users in {', '.join(missing[:4])} have no spam@ there", 'Add that to "domains"')
    secret = (
        f"{next(iter(settings.feedback.spam), 'spam')}+{new_key()}@{next(iter(own or postfix.domains()), '')}"
    )
    if settings.feedback.secret_addresses and not _mailbox_of(secret, postfix):
        yield warning(
            "Postfix does not know the secret addresses", "Add the regexp map from the Postfix guide"
        )


def check_aliases(settings: Settings, postfix: Postconf, inbound: list[Daemon]) -> Iterator[Finding]:
    """A report is matched only to the reporter's mail, so spamd must know whose an alias is."""
    tables = [x for x in words(postfix.main.get("virtual_alias_maps", "")) if "secret-addresses" not in x]
    unexpanded = [x.name for x in inbound if not x.words("content_filter") or x.skips("address_mappings")]
    folder = postfix.main["config_directory"]
    is_asked = bool(settings.postfix_config) and Path(settings.postfix_config or "") == Path(folder)
    if tables and unexpanded and not settings.aliases and not is_asked:
        yield warning(
            f"mail from Postfix's {unexpanded[0]} reaches spamd before virtual aliases are expanded",
            f'Set "postfix_config: {folder}", or reports on mail to an alias find no original',
        )
