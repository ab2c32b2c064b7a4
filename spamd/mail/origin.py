"""What the checks of a sender add up to."""

import re

from spamd.mail.domains import address_domain, registered_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.mime.fields import name_and_address

_TRACE = re.compile(rb"^received:(.*)", re.IGNORECASE | re.MULTILINE)
# The client's name in the DNS, as Postfix and Sendmail or as Exim write it. Its HELO name is not taken.
_CLIENT_NAME = re.compile(rb" *+from (?:\S++\s++\(([\w.-]++) \[|([\w.-]++) \(\[[^\]]++\](?::\d++)? helo=)")
_RECIPIENT = re.compile(rb"\sfor <?([^\s<>;@]++@[\w.-]++)")
_DESTINATION = re.compile(rb"^(?:to|cc|list-id|list-post):(.*)", re.IGNORECASE | re.MULTILINE)
_HOST = re.compile(rb"[@<]([\w.-]++)(?!@)")
_REPLY_TO = re.compile(rb"\n(?i:reply-to):(.*)")
_PROOFS = ("dmarc=", "dkim=", "spf=")


def is_proven(excerpt: Excerpt) -> bool:
    """Whether DMARC, DKIM or SPF passed for the domain in From, by relaxed alignment (RFC 7489 3.1).

    An ARC chain proves nothing here, since anyone can seal one. A domain can ask for strict alignment.
    """
    if f"dmarc=fail {excerpt.sender.rpartition('@')[2]}" in excerpt.authentication:
        return False
    domain = address_domain(excerpt.sender)
    return bool(domain) and domain in _passed(excerpt, ("dmarc=pass", "dkim=pass", "spf=pass"))


def proof_of(excerpt: Excerpt) -> bool | None:
    """Whether the domain in From is proven. None if it was not checked, or its check failed for the time."""
    if not (excerpt.authentication and any(entry.startswith(_PROOFS) for entry in excerpt.authentication)):
        return None
    if is_proven(excerpt):
        return True
    undecided = _passed(excerpt, ("dmarc=temperror", "dkim=temperror", "spf=temperror"))
    return None if undecided & {address_domain(excerpt.sender), ""} else False


def is_logged_in(excerpt: Excerpt) -> bool:
    """Whether one of our own users handed it to our MTA (RFC 8601 2.7.4)."""
    return any(entry.startswith("auth=pass") for entry in excerpt.authentication)


def reply_address(excerpt: Excerpt) -> str:
    """The first in Reply-To, if there is one."""
    field = _REPLY_TO.search(b"\n" + excerpt.headers)
    return name_and_address(field[1])[1] if field else ""


def was_forwarded(excerpt: Excerpt) -> bool:
    """Whether a forwarder or a list evidently passed the mail on, which breaks SPF and often DKIM.

    A sender can arrange for this, so it may excuse a failed check and must never earn trust.
    """
    author = address_domain(excerpt.sender)
    if _passed(excerpt, ("arc=pass",)) - {author}:
        return True
    hops = _TRACE.findall(excerpt.headers)
    carriers = _passed(excerpt, ("dkim=pass", "spf=pass"))
    if hops and (client := _CLIENT_NAME.match(hops[0])):
        carriers.add(_domain(client[1] or client[2]))
    written_to = b" ".join(_DESTINATION.findall(excerpt.headers)).lower()
    if (carriers - {author}) & {_domain(host) for host in _HOST.findall(written_to)}:
        return True  # it came from the domain to which it was written
    ours, *earlier = [found[1].lower() if (found := _RECIPIENT.search(hop)) else b"" for hop in hops] or [b""]
    return bool(ours) and any(address and address != ours and address in written_to for address in earlier)


def _passed(excerpt: Excerpt, kinds: tuple[str, ...]) -> set[str]:
    results = (entry.partition(" ") for entry in excerpt.authentication)
    return {registered_domain(name) for result, _, name in results if result in kinds}


def _domain(host: bytes) -> str:
    return registered_domain(host.decode("ascii"))
