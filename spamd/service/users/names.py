"""Leads every spelling of an address or a login to one user."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping

from spamd.config.settings import Settings
from spamd.mail.excerpt import Excerpt


def normal(address: str) -> str:
    """Lower case, without quotes and without what cannot be shown or stored.

    >>> normal('<"Sales"@Example.COM.>'), normal("a@bücher.example")
    ('sales@example.com', 'a@xn--bcher-kva.example')
    """
    address = address[:320].strip(" <>").replace('"', "").rstrip(".").lower()
    if address.isascii() and address.isprintable():
        return address
    address = "".join(x for x in unicodedata.normalize("NFC", address) if x.isprintable())
    local, at, domain = address.rpartition("@")
    labels = (x if x.isascii() else "xn--" + x.encode("punycode").decode() for x in domain.split("."))
    return local + at + ".".join(labels) if at else address


def domain_of(address: str) -> str:
    return address.rpartition("@")[2] if "@" in address else ""


def covering(address: str) -> list[str]:
    """The entries that would name it, the narrowest first.

    >>> covering("a@mail.example.com")
    ['a@mail.example.com', 'mail.example.com', 'example.com', 'com']
    """
    if "@" not in address:
        return []
    labels = domain_of(address).split(".")
    return [address, *(".".join(labels[start:]) for start in range(len(labels)))]


def is_listed(address: str, entries: frozenset[str]) -> bool:
    return address in entries or not entries.isdisjoint(covering(address))


def listing(entries: Iterable[str]) -> frozenset[str]:
    """Domains may be written as example.com, @example.com, .example.com or *@example.com."""
    return frozenset(
        normal("@" + x.lstrip("*@."))[1:] if "@" not in x.lstrip("*@") else normal(x) for x in entries
    )


def own_domains(settings: Settings) -> list[str]:
    return [normal("@" + domain.lstrip("*@."))[1:] for domain in settings.domains]


def home_domain(settings: Settings) -> str:
    """Where a login without a domain belongs, when nothing else tells."""
    return next(iter(own_domains(settings)), "")


def addresses_in(excerpt: Excerpt, *fields: str) -> list[str]:
    """Whatever looks like an address in these header fields, which are named in lower case."""
    lines = (line.partition(":") for line in excerpt.headers.decode(errors="replace").split("\n"))
    values = " ".join(value for name, _, value in lines if name.lower() in fields)
    return [word for word in re.split(r"[\s,;:<>()]+", values) if "@" in word]


class Users:
    def __init__(self, aliases: Mapping[str, str | tuple[str, ...]]) -> None:
        """An address with a list of readers stays a user of its own."""
        self._aliases = {
            normal(x): normal(user if isinstance(user, str) else x) for x, user in aliases.items()
        }
        self.of = functools.lru_cache(4096)(self._of)

    def _of(self, address: str) -> str:
        user = normal(address)
        for _ in range(8):  # aliases may chain, and a circle ends here
            before, user = user, self._step(user)
            if user == before:
                break
        return user

    def _step(self, address: str) -> str:
        if address in self._aliases:
            return self._aliases[address]
        local, at, domain = address.rpartition("@") if "@" in address else (address, "", "")
        if "+" in local[1:]:
            return local[: local.index("+", 1)] + at + domain
        target = self._aliases.get(at + domain, at + domain)
        return local + target if not at or target.startswith("@") else target

    def of_login(self, login: str, domain: str) -> str:
        """A login without a domain is an alias, or else a user of `domain`."""
        user = self.of(login)
        return user if "@" in user or not domain else self.of(f"{user}@{domain}")
