"""Hosts and the domains under which they are registered."""

import functools
import re
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

# As browsers read it: a backslash is a slash, and whatever precedes the last "@" is a user name.
_HOST = re.compile(
    r"\s*+(?:[a-zA-Z][a-zA-Z0-9+-]*+:(?!\d++(?:/|$)))?[/\\]*+(?>(?:[^/\\?#@]*+@)*)(\[[^\]/]*+\]|[^/\\?#:\s]*+)"
)
_HELD_HOST = re.compile(
    r"(?:https?(?:%3a|-3a|:)(?:%2f|[/_]){1,2}|[?&]domain=)([a-z0-9-]++\.[a-z0-9.-]++)", re.I
)


def link_host(url: str) -> str:
    """The host that a browser would visit, in lower case; empty if there is none.

    >>> link_host("https://bank.example.com@Example.NET:8080/login")
    'example.net'
    """
    match = _HOST.match(url)
    host = match[1][:253] if match else ""
    if "%" in host:
        host = unquote(host).replace("\0", "")
    return host.lower().rstrip(".")


@functools.lru_cache(8192)
def registered_domain(host: str) -> str:
    """By the Public Suffix List. An IP address, or a name with no such domain, is returned as it is.

    >>> registered_domain("Mail.Example.co.uk")
    'example.co.uk'
    """
    host = host.lower().strip(".")
    if host.count(".") < 2 or host[-1] in "0123456789]":
        return host
    return _suffixes().privatesuffix(host) or host


def link_domain(url: str) -> str:
    """The registered domain that a link leads to.

    >>> link_domain("https://www.example.org/a/b"), link_domain("http:////example.net/")
    ('example.org', 'example.net')
    """
    end = url.find("/", len("https://"))  # scheme and host repeat from link to link
    return (end > 0 and _domain_of_link(url[:end])) or _domain_of_link(url)


@functools.lru_cache(2048)
def _domain_of_link(url: str) -> str:
    return registered_domain(link_host(url))


def onward_domains(url: str) -> list[str]:
    """The registered domains that a redirector's link names, as when a gateway has rewritten it.

    >>> onward_domains("https://gateway.example/?url=https%3A%2F%2Fwww.example.net%2Fpay")
    ['example.net']
    """
    rest = url[len("https://") :].lower()
    if "http" not in rest and "doma" not in rest:  # far quicker than the pattern, and most links end here
        return []
    return list(map(registered_domain, _HELD_HOST.findall(url, len("https://"))))


def load_all_suffixes() -> None:
    """For the daemon, whose workers then share them."""
    _suffixes()


@functools.lru_cache(1024)
def is_known_suffix(label: str) -> bool:
    """Whether names are registered under this top-level label: "com" is one, "pdf" is not."""
    return _suffixes().publicsuffix(label, accept_unknown=False) is not None


def address_domain(address: str) -> str:
    """The registered domain of a mail address; empty if it has none."""
    _, at, host = address.rpartition("@")
    return registered_domain(host) if at else ""


@functools.cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
