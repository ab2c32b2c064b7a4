"""Which allow and block entries name a message's sender. The work does not grow with their number."""

import ipaddress
import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spamd.config.settings import PolicySettings
from spamd.mail.excerpt import Excerpt
from spamd.mail.origin import is_proven
from spamd.service.users.names import covering, domain_of, listing, normal
from spamd.service.users.recipients import Recipient
from spamd.store.lists import SITE, ListEntry, Rule

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def network_name(address: Address, length: int) -> str:
    """The one spelling of a network in an entry.

    >>> network_name(ipaddress.ip_address("192.0.2.77"), 24)
    '192.0.2.0/24'
    """
    hosts, family = (
        address.max_prefixlen - length,
        socket.AF_INET if address.version == 4 else socket.AF_INET6,
    )
    first = (int(address) >> hosts << hosts).to_bytes(address.max_prefixlen // 8)
    return f"{socket.inet_ntop(family, first)}/{length}"


def is_network(sender: str) -> bool:
    return "/" in sender and "@" not in sender


def every_name(excerpt: Excerpt, client: str) -> list[str]:
    """All by which an entry can name a message that has no envelope sender."""
    lengths = {4: range(33), 6: range(129)}
    return [*covering(normal(excerpt.sender)), *_networks(client, lengths)]


def _networks(client: str, lengths: Mapping[int, Sequence[int]]) -> list[str]:
    """`lengths` are those of the prefixes, for each version of IP."""
    if not client or not any(lengths.values()):
        return []
    try:
        address: Address = ipaddress.ip_address(client)
    except ValueError:
        return []
    address = getattr(address, "ipv4_mapped", None) or address
    return [network_name(address, length) for length in lengths[address.version]]


class Match(NamedTuple):
    entry: ListEntry
    in_settings: bool
    applies: bool  # false for an allowed sender whom nothing proves


class Lists:
    """It never changes, so any thread may ask it."""

    def __init__(self, policy: PolicySettings, stored: Iterable[ListEntry] = ()) -> None:
        scopes: dict[str, dict[str, Rule]] = defaultdict(dict)
        lengths: dict[int, set[int]] = {4: set(), 6: set()}
        for scope, sender, rule, _ in stored:
            scopes[scope][sender] = rule
            if is_network(sender):
                lengths[6 if ":" in sender else 4].add(int(sender.rpartition("/")[2]))
        self._lengths = {version: sorted(own, reverse=True) for version, own in lengths.items()}
        self._tables = {scope: [(table, False)] for scope, table in scopes.items()}
        for names, rule in ((policy.allow, Rule.ALLOW), (policy.block, Rule.BLOCK)):
            if names:
                self._tables.setdefault(SITE, []).append((dict.fromkeys(listing(names), rule), True))

    def senders(self, excerpt: Excerpt, envelope_sender: str, client: str) -> dict[str, bool]:
        """What an entry may name, the narrowest first, and for each whether it can be allowed.

        Nothing ties the envelope sender to what the reader sees, so it can only be blocked.
        """
        if not self._tables:
            return {}
        author, envelope = covering(normal(excerpt.sender)), covering(normal(envelope_sender))
        senders = dict.fromkeys([*author[:1], *envelope[:1], *author[1:], *envelope[1:]], False)
        return senders | dict.fromkeys([*author, *_networks(client, self._lengths)], True)

    def matches(self, excerpt: Excerpt, senders: dict[str, bool], recipient: Recipient) -> Iterator[Match]:
        """The first that applies decides: the narrowest scope, and in it the narrowest sender."""
        names = recipient.names
        for scope in dict.fromkeys([*names, *(f"@{domain_of(name)}" for name in names), SITE]):
            for sender in senders if scope in self._tables else ():
                for table, in_settings in self._tables[scope]:
                    rule = table.get(sender)
                    if rule is Rule.BLOCK or (rule and senders[sender]):
                        applies = rule is not Rule.ALLOW or is_network(sender) or is_proven(excerpt)
                        yield Match(ListEntry(scope, sender, rule), in_settings, applies)
