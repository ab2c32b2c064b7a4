"""Allowing and blocking senders, as the commands and the dashboard do it."""

import ipaddress
import re
from collections.abc import Iterable, Sequence

from spamd.config.entries import is_address_or_domain
from spamd.config.settings import Settings
from spamd.failures import BadInput
from spamd.service.clock import Clock
from spamd.service.scan.lists import is_network, network_name
from spamd.service.users.names import Users, home_domain, listing, normal
from spamd.store.lists import SITE, ListEntry, ListTable, Rule

ALLOWING, BLOCKING = (Rule.ALLOW, Rule.ALLOW_UNVERIFIED), (Rule.BLOCK,)
UNVERIFIED_RISK = (
    "Anyone can forge that address in From, and such mail will pass untagged, phishing included."
)
_NOTHING_VERIFIES = (
    "An allowed address or domain must pass SPF, DKIM or DMARC, and nothing here checks those. "
    "Set dns.resolvers or policy.authserv_id, or allow one address unverified."
)


def read_sender(text: str) -> str:
    """An address, a domain or a client's network, as an entry spells it. Raises BadInput.

    >>> [read_sender(x) for x in ("Billing <Bill@Example.org>", "*@example.org", "[IPv6:2001:DB8::1]")]
    ['bill@example.org', 'example.org', '2001:db8::1/128']
    """
    text = text.strip()
    if angled := re.fullmatch(r"[^<>]*<([^<>]+)>", text):
        text = angled[1]
    try:
        client = ipaddress.ip_interface(text.strip("[]").lower().removeprefix("ipv6:"))
    except ValueError:
        if not is_address_or_domain(text):
            raise BadInput(
                f'"{text[:80]}" is no address, domain or client. '
                "Write it as user@example.org, example.org, 192.0.2.1 or 192.0.2.0/24"
            ) from None
        return next(iter(listing([text])))
    hosts = client.max_prefixlen - client.network.prefixlen
    address = (hosts <= 32 and getattr(client.ip, "ipv4_mapped", None)) or client.ip
    return network_name(address, address.max_prefixlen - hosts)


class Listing:
    """Everything here blocks. Workers follow a change within a quarter of a second."""

    def __init__(self, settings: Settings, table: ListTable, clock: Clock) -> None:
        self._settings, self._table, self._clock = settings, table, clock

    def scope(self, text: str) -> str:
        """Nothing is the site, an @domain or a name with a dot is a domain, and any other is a user."""
        name = normal(text)
        if not name:
            return SITE
        is_domain = name.startswith("@") or (
            "@" not in name and "." in name and text not in self._settings.aliases
        )
        if is_domain:
            name = normal("@" + name.lstrip("@"))
        else:
            name = Users(self._settings.aliases).of_login(name, home_domain(self._settings))
        if "@" in name and not is_address_or_domain(name.removeprefix("@")):
            raise BadInput(f'"{text[:80]}" is no user or domain. Write it as user@example.com or example.com')
        return name

    def add(self, rule: str, texts: Iterable[str], scope: str) -> list[ListEntry]:
        """All of them or none."""
        now = self._clock.now()
        entries = [ListEntry(scope, x, Rule(rule), now) for x in dict.fromkeys(map(read_sender, texts))]
        if rule == Rule.ALLOW_UNVERIFIED and not all("@" in entry.sender for entry in entries):
            raise BadInput("Only a single address can be allowed unverified: a domain is too easy to guess")
        self._table.put(entries)
        return entries

    def remove(self, rules: Sequence[Rule], texts: Iterable[str], scope: str) -> int:
        return self._table.remove(scope, list(map(read_sender, texts)), rules)

    def drop(self, scope: str, sender: str) -> None:
        """An entry, spelled as `find` gave it."""
        self._table.remove(normal(scope), [normal(sender)], list(Rule))

    def find(self, scope: str | None = None, text: str = "", limit: int | None = None) -> list[ListEntry]:
        """The stored entries, newest first, and then those of the settings, whose time is 0."""
        text, policy = normal(text), self._settings.policy
        in_settings = [
            ListEntry(SITE, sender, rule)
            for names, rule in ((policy.allow, Rule.ALLOW), (policy.block, Rule.BLOCK))
            for sender in sorted(listing(names))
            if text in sender and not scope
        ]
        return [*self._table.find(scope, text, limit), *in_settings][:limit]

    def caution(self, entries: Sequence[ListEntry]) -> str:
        """What whoever added these has to know, if anything."""
        if any(entry.rule is Rule.ALLOW_UNVERIFIED for entry in entries):
            return UNVERIFIED_RISK
        needs_proof = any(x.rule is Rule.ALLOW and not is_network(x.sender) for x in entries)
        can_verify = self._settings.dns.resolvers or self._settings.policy.authserv_id
        return _NOTHING_VERIFIES if needs_proof and not can_verify else ""
