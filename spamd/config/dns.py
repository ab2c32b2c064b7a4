"""The settings of sender checks and block lists."""

import ipaddress
import re
from typing import Annotated

from spamd.config.addresses import Endpoint, parse_listen
from spamd.config.section import Section, doc

SYSTEM = "system"
MAX_ZONES = 10

_ZONE = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]*[a-z][\w-]*\.?", re.ASCII | re.IGNORECASE)


class DnsSettings(Section, frozen=True):
    resolvers: Annotated[
        tuple[str, ...], doc("ADDRESS or ADDRESS:PORT of each, or [system]. With none, nothing is looked up.")
    ] = ()
    address_lists: Annotated[
        tuple[str, ...], doc("Zones of block lists for the client's address.", max_length=MAX_ZONES)
    ] = ()
    domain_lists: Annotated[
        tuple[str, ...], doc("Zones of block lists for sender and link domains.", max_length=MAX_ZONES)
    ] = ()

    def __post_init__(self) -> None:
        if self.resolvers != (SYSTEM,):
            for resolver in self.resolvers:
                parse_resolver(resolver)
        for zone in self.address_lists + self.domain_lists:
            if len(zone) > 150 or not _ZONE.fullmatch(zone):
                raise ValueError(f'"{zone}" is not a zone. Write its name alone, as in "list.example.org"')


def parse_resolver(text: str) -> Endpoint:
    """
    >>> [str(parse_resolver(x)) for x in ("192.0.2.1", "192.0.2.1:5353", "::1", "[::1]:5353")]
    ['192.0.2.1:53', '192.0.2.1:5353', '[::1]:53', '[::1]:5353']
    """
    has_port = text.count(":") == 1 or "]:" in text
    try:
        found = parse_listen(text) if has_port else Endpoint(text.strip("[]"), 53)
        return Endpoint(str(ipaddress.ip_address(found.host)), found.port)
    except ValueError:
        raise ValueError(
            f'"{text}" is not a resolver. Write ADDRESS or ADDRESS:PORT, or [{SYSTEM}] with no other'
        ) from None
