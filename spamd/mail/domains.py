"""Hosts and the domains under which they are registered."""

import functools
import re
from typing import Any
from urllib.parse import unquote

# As browsers read it: a backslash is a slash, and whatever precedes the last "@" is a user name.
_HOST = re.compile(
    r"\s*+(?:[a-zA-Z][a-zA-Z0-9+-]*+:(?!\d++(?:/|$)))?[/\\]*+(?:[^/\\?#@]*+@)*+(\[[^\]/]*+\]|[^/\\?#:\s]*+)"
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


def is_known_suffix(label: str) -> bool:
    """Whether names are registered under this top-level label: "com" is one, "pdf" is not."""
    return _suffixes().publicsuffix(label, accept_unknown=False) is not None


def address_domain(address: str) -> str:
    """The registered domain of a mail address; empty if it has none."""
    _, at, host = address.rpartition("@")
    return registered_domain(host) if at else ""


@functools.cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
