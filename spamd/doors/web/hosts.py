"""The names that the dashboard answers to. Refusing all others is what defeats DNS rebinding."""

import ipaddress
from urllib.parse import urlsplit

from spamd.config.listeners import Web


def name_in(place: str) -> str:
    """The host of a URL or of a Host header; empty if there is none.

    >>> name_in("Spam.Example.com.:8443"), name_in("https://[::1]/"), name_in("[")
    ('spam.example.com', '::1', '')
    """
    try:
        parts = urlsplit(place if "://" in place else f"//{place}")
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else (parts.hostname or "").removesuffix(".")


class Hosts:
    def __init__(self, web: Web) -> None:
        self._public = set(map(name_in, web.hosts)) - {""}
        self._names = {"localhost", name_in(web.listen or ""), *self._public} - {""}

    def allows(self, host: str) -> bool:
        """Any IP address will do: nobody can rebind one."""
        name = name_in(host)
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._names
        return True

    def is_own_origin(self, origin: str, host: str) -> bool:
        """A proxy in front may have replaced Host, so a name in web.hosts counts too."""
        return origin.partition("://")[2].lower() == host.lower() or name_in(origin) in self._public
