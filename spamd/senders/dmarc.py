"""Whether the domain in From is one for which SPF or DKIM passed (RFC 7489)."""

import re
from collections.abc import Iterable

from spamd.mail.domains import registered_domain
from spamd.senders.resolver import Resolver

_VERSION = re.compile(r"[vV]\s*+=\s*+DMARC1\s*+(?:;|$)")
_STRICT = re.compile(r";\s*+a(dkim|spf)\s*+=\s*+s\s*+(?=;|$)")


async def find_policy(resolver: Resolver, author: str) -> str:
    """The domain's record, or else its organisation's; empty if there is none (RFC 7489 6.6.3)."""
    for domain in dict.fromkeys((author, registered_domain(author))):
        if records := list(filter(_VERSION.match, await resolver.lookup(f"_dmarc.{domain}", "TXT"))):
            return records[0] if len(records) == 1 else ""
    return ""


def is_related(domain: str, author: str) -> bool:
    return bool(domain) and registered_domain(domain) == registered_domain(author)


def dmarc_result(policy: str, author: str, passed: Iterable[tuple[str, str]]) -> str:
    """`passed` has a method and a domain for each check that did.

    >>> dmarc_result("v=DMARC1; p=none; aspf=s", "example.org", [("spf", "mail.example.org")])
    'fail'
    """
    if not policy:
        return "none"
    strict = _STRICT.findall(policy.lower())
    aligned = (name == author if method in strict else is_related(name, author) for method, name in passed)
    return "pass" if any(aligned) else "fail"
