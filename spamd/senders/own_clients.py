"""Clients at a public address that are the site's own: a backup MX, or a user who has logged in.

No sender's SPF record names them, and their address says nothing about the mail.
"""

import contextlib
import re
from collections.abc import Iterable
from itertools import islice

from spamd.senders.names import Address, as_address
from spamd.senders.resolver import LookupFailed, Resolver

MAX_DOMAINS, MAX_EXCHANGERS = 3, 5

_SEARCHED_BYTES = 8000
_RECEIVED = re.compile(rb"^received:(.*+(?>(?:\n[ \t].*+)*))", re.IGNORECASE | re.MULTILINE)
_IN_BRACKETS = re.compile(rb"\[([\w:.]{3,50})\]")
_COMMENTS = rb"(?>(?:\s++\((?>(?:[^()]++|\([^()]*+\))*)\))*)"
# RFC 3848, RFC 6531 4.3. It is matched from the start, so that nothing the client chose can pass for it.
_WITH_LOGIN = re.compile(
    rb"\s*+from \S++%b\s++by \S++%b\s++with (?:e|utf8)smtps?a\s" % (_COMMENTS, _COMMENTS), re.IGNORECASE
)


def has_logged_in(raw: bytes, client: Address) -> bool:
    """By the topmost Received line that names the client. That one is our MTA's."""
    lines = (found[1] for found in _RECEIVED.finditer(raw, 0, _SEARCHED_BYTES))
    ours = next((line for line in lines if client in _addresses_in(line)), b"")
    return _WITH_LOGIN.match(ours) is not None


def _addresses_in(line: bytes) -> Iterable[Address | None]:
    """They are parsed, because an MTA may spell an IPv6 address in full."""
    return (as_address(text.decode()) for text in _IN_BRACKETS.findall(line))


async def is_exchanger(resolver: Resolver, client: Address, domains: Iterable[str]) -> bool:
    """Whether an MX record of one of these domains leads to the client."""
    for domain in islice(dict.fromkeys(filter(None, domains)), MAX_DOMAINS):
        with contextlib.suppress(LookupFailed):
            for host in (await resolver.lookup(domain, "MX"))[:MAX_EXCHANGERS]:
                if client in map(
                    as_address, await resolver.lookup(host, "A" if client.version == 4 else "AAAA")
                ):
                    return True
    return False
