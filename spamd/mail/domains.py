"""Hosts and the domains under which they are registered."""

import functools
import re

# As browsers read it: a backslash is a slash, and whatever precedes the last "@" is a user name.
_HOST = re.compile(
    r"\s*+(?:[a-zA-Z][a-zA-Z0-9+-]*+:(?!\d++(?:/|$)))?[/\\]*+(?>(?:[^/\\?#@]*+@)*)(\[[^\]/]*+\]|[^/\\?#:\s]*+)"
)
_MAX_RULE_LABELS = 10


def link_host(url: str) -> str:
    """The host that a browser would visit, in lower case; empty if there is none.

    >>> link_host("https://bank.example.com@Example.NET:8080/login")
    'example.net'
    """
    match = _HOST.match(url)
    host = match[1][:253] if match else ""
    if "%" in host:
        from urllib.parse import unquote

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
    labels = host.split(".")
    if "" in labels:
        return host
    return ".".join(labels[-1 - _suffix_length(labels[-_MAX_RULE_LABELS:], _rules_for(host)) :])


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


def load_all_suffixes() -> None:
    """For the daemon, whose workers then share them."""
    _rules_in_both_spellings()


def is_known_suffix(label: str) -> bool:
    """Whether names are registered under this top-level label: "com" is one, "pdf" is not."""
    name, rules = label.lower().encode(errors="replace"), _rules_for(label.lower())
    return name in rules or b"*." + name in rules


def address_domain(address: str) -> str:
    """The registered domain of a mail address; empty if it has none."""
    _, at, host = address.rpartition("@")
    return registered_domain(host) if at else ""


def _suffix_length(labels: list[str], rules: frozenset[bytes]) -> int:
    """How many of the last labels are public. The longest rule that matches decides."""
    for length in range(len(labels), 0, -1):
        name = ".".join(labels[-length:]).encode(errors="replace")
        if b"*." + name in rules:
            return length + 1
        if name in rules:
            return length
        if b"!" + name in rules:
            return length - 1
    return 1


def _rules_for(host: str) -> frozenset[bytes]:
    return _rules_in_both_spellings() if "xn--" in host else _rules()


@functools.cache
def _rules() -> frozenset[bytes]:
    """The lines of the list. The library's own parser is too slow for a command that reads one message."""
    from publicsuffixlist import PSLFILE

    with open(PSLFILE, "rb") as file:
        return frozenset(file.read().split(b"\n"))


@functools.cache
def _rules_in_both_spellings() -> frozenset[bytes]:
    international = [rule for rule in _rules() if not rule.isascii() and not rule.startswith(b"//")]
    return _rules() | {rule.decode().encode("idna") for rule in international}
