"""Block lists of addresses and of domains (RFC 5782)."""

import logging
import re
from collections.abc import Iterable

from spamd.mail.domains import link_domain, registered_domain
from spamd.senders.names import Address, as_domain
from spamd.senders.resolver import LookupFailed, Records, Resolver

log = logging.getLogger(__name__)

MAX_LINK_DOMAINS = 10

# A listing is in 127.0.0.0/8. Lists turn a query away with 127.0.0.1, or with 255 in the code.
_LISTING = re.compile(r"127\.(?!0\.0\.1$|255\.|0\.[01]\.255$)")
_ACCESS_KEY = re.compile(r"\b[a-z0-9]{20,}\.(?=.*\.)")


class BlockList:
    def __init__(self, zone: str, of_addresses: bool, resolver: Resolver) -> None:
        self._zone, self._resolver = zone.lower().removesuffix("."), resolver
        self.name = _ACCESS_KEY.sub("", self._zone)  # recipients see it, so it is without a subscriber's key
        # RFC 5782 5: every list has the first of these, and none has the second.
        self._always, self._never = ("2.0.0.127", "1.0.0.127") if of_addresses else ("test", "invalid")
        self._fault = ""

    async def has(self, entry: str) -> bool:
        """Raises LookupFailed also for an error code, and while the zone is set aside."""
        if await self.fault() or not _are_listings(codes := await self._codes(entry)):
            raise LookupFailed
        return bool(codes)

    async def fault(self) -> str:
        """Why the zone is set aside; empty if it is not. It is tested anew when the cached answers expire."""
        codes = await self._codes(self._never)
        errors = [code for code in codes or await self._codes(self._always) if not _LISTING.match(code)]
        fault = f"answers with the error code {errors[0]}" if errors else "lists everything" if codes else ""
        if fault != self._fault:
            log.warning(
                "the block list %s %s", self.name, f"is set aside: it {fault}" if fault else "is back"
            )
            self._fault = fault
        return fault

    async def has_test_entry(self) -> bool:
        return bool(await self._codes(self._always))

    async def _codes(self, entry: str) -> Records:
        return await self._resolver.lookup(f"{entry}.{self._zone}", "A")


def _are_listings(codes: Records) -> bool:
    return all(map(_LISTING.match, codes))


def address_entry(address: Address) -> str:
    """RFC 5782 2.1 and 2.4."""
    return address.reverse_pointer.rsplit(".", 2)[0]


def domain_entries(senders: Iterable[str], links: Iterable[str]) -> list[tuple[str, str]]:
    """Each with its role. Only registered domains are asked, since a host's name can identify the reader."""
    linked = list(filter(None, map(as_domain, dict.fromkeys(map(link_domain, links)))))
    sending = dict.fromkeys(registered_domain(domain) for domain in senders if domain)
    return [("sender", x) for x in sending] + [("link", x) for x in linked[:MAX_LINK_DOMAINS]]
