"""Addresses and names, as strangers give them."""

import ipaddress
import re

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_DOMAIN = re.compile(r"(?:[a-z0-9_-]{1,63}+\.)+(?![0-9]+\Z)[a-z0-9-]{1,63}")
_INSIDE_NETWORKS = (  # RFC 6890. Private networks between hosts often use 100.64.0.0/10.
    "127.0.0.1 10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 ::1 fc00::/7 fe80::/10"
)
_INSIDE = [ipaddress.ip_network(network) for network in _INSIDE_NETWORKS.split()]


def as_domain(text: str) -> str:
    """In lower case, and safe in a query or a header. Empty if it is no domain.

    >>> as_domain("Example.ORG."), as_domain("192.0.2.1"), as_domain("a b.example"), as_domain("localhost")
    ('example.org', '', '', '')
    """
    name = text.lower().removesuffix(".")
    return name if len(name) <= 253 and text.isascii() and _DOMAIN.fullmatch(name) else ""


def as_address(text: str) -> Address | None:
    """
    >>> as_address("IPv6:::ffff:192.0.2.1"), as_address("[UNAVAILABLE]")
    (IPv4Address('192.0.2.1'), None)
    """
    try:
        address = ipaddress.ip_address(text.lower().removeprefix("ipv6:").partition("%")[0])
    except ValueError:
        return None
    return (address.version == 6 and address.ipv4_mapped) or address


def is_inside(address: Address) -> bool:
    """Such a client is the site's own machine or gateway, and not the one that the sender used."""
    return any(address in network for network in _INSIDE)
