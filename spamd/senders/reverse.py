"""Whether the client's address has a name that leads back to it (RFC 8601 3)."""

from spamd.senders.names import Address, as_address
from spamd.senders.resolver import Resolver

MAX_NAMES = 4


async def check_reverse(resolver: Resolver, address: Address) -> str:
    for name in (await resolver.lookup(address.reverse_pointer, "PTR"))[:MAX_NAMES]:
        if address in map(as_address, await resolver.lookup(name, "A" if address.version == 4 else "AAAA")):
            return "pass"
    return "fail"
