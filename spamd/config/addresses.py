"""Where a listener binds and where a next hop is."""

from urllib.parse import unquote, urlsplit

import msgspec


class Endpoint(msgspec.Struct, frozen=True):
    """A TCP host and port, or a path."""

    host: str = ""
    port: int = 0
    path: str = ""

    def __str__(self) -> str:
        return self.path or (f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}")


def parse_listen(text: str) -> Endpoint:
    """
    >>> parse_listen("[::1]:10025").host, parse_listen("unix:/run/in.sock").path
    ('::1', '/run/in.sock')
    """
    path = text.removeprefix("unix:")
    if path.startswith("/"):
        return Endpoint(path=path)
    host, _, port = text.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise ValueError(f'"{text}" is not an address. Write HOST:PORT, as in "127.0.0.1:10025", or /SOCKET')
    return Endpoint(host.strip("[]"), int(port))


def parse_relay(url: str) -> tuple[str, Endpoint]:
    """The scheme and the place of a next hop.

    >>> parse_relay("lmtp:///run/dovecot/lmtp")
    ('lmtp', Endpoint(host='', port=0, path='/run/dovecot/lmtp'))
    """
    parts = urlsplit(url)
    if parts.scheme in ("smtp", "lmtp") and parts.netloc and parts.path in ("", "/"):
        return parts.scheme, parse_listen(parts.netloc)
    if parts.scheme in ("smtp", "lmtp", "maildir") and not parts.netloc and parts.path.startswith("/"):
        return parts.scheme, Endpoint(path=unquote(parts.path))
    raise ValueError(
        f'"{url}" is not a next hop. Write smtp://HOST:PORT, lmtp://HOST:PORT, lmtp:///SOCKET '
        "or maildir:///FOLDER"
    )
