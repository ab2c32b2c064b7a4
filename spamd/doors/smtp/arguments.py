"""The arguments of MAIL, RCPT and XFORWARD. They are split, never rewritten, and relayed as given."""

import functools
import re

import msgspec

XFORWARD_NAMES = ("NAME", "ADDR", "PORT", "PROTO", "HELO", "IDENT", "SOURCE")
_PATH = re.compile(
    r'(FROM|TO): *+(?:<((?>(?:[^">]++|"(?>(?:[^"\\]|\\.)*)")*))>|([^ <>]++))( .*)?', re.I | re.A
)
_XTEXT = re.compile(r"\+([0-9A-F]{2})")
_ROUTE = re.compile(r"\A@[^:]*:")


class Path(msgspec.Struct, frozen=True, gc=False):
    """Text is decoded as Latin-1, so that every byte goes out as it came in."""

    given: str  # between the angle brackets
    parameters: tuple[str, ...] = ()

    @classmethod
    def to(cls, address: str) -> "Path | None":
        """None if the address would not stay between its brackets."""
        path = cls(address.encode().decode("latin-1"))
        return path if address.isprintable() and parse_path("TO", f"TO:<{path.given}>") == path else None

    @property
    def address(self) -> str:
        """For the service: read as UTF-8, and without a source route (RFC 5321 4.1.1.3)."""
        given = self.given
        if given.startswith("@"):
            given = _ROUTE.sub("", given)
        return given if given.isascii() else given.encode("latin-1").decode(errors="replace")

    @property
    def original(self) -> str:
        """The address that the mail was sent to, before the MTA expanded aliases (RFC 3461 4.2).

        >>> Path("user@example.com", ("ORCPT=rfc822;spam+2Bx@example.com",)).original
        'spam+x@example.com'
        """
        if (given := self.value("ORCPT")) is None:
            return self.address
        return Path(_from_xtext(given.partition(";")[2])).address

    @property
    def login(self) -> str | None:
        """Who submitted the message, by MAIL's AUTH parameter (RFC 4954 5).

        >>> Path("", ("AUTH=ann+2Bx",)).login, Path("", ("AUTH=<>",)).login
        ('ann+x', None)
        """
        return Path(_from_xtext(self.value("AUTH") or "").strip("<>")).address[:254] or None

    def value(self, keyword: str) -> str | None:
        for parameter in self.parameters:
            name, _, value = parameter.partition("=")
            if name.upper() == keyword:
                return value
        return None


def _from_xtext(text: str) -> str:
    return _XTEXT.sub(lambda code: chr(int(code[1], 16)), text)


def parse_path(keyword: str, argument: str) -> Path | None:
    """
    >>> parse_path("TO", 'to:<"a> b"@example.com> NOTIFY=NEVER')
    Path(given='"a> b"@example.com', parameters=('NOTIFY=NEVER',))
    """
    match = _PATH.fullmatch(argument)
    if not match or match[1].upper() != keyword:
        return None
    _, bracketed, bare, parameters = match.groups("")
    return Path(bracketed or bare, tuple(filter(None, parameters.split(" "))) if parameters else ())


@functools.lru_cache(256)
def parse_recipient(argument: str) -> Path | None:
    return parse_path("TO", argument)


def parse_xforward(argument: str) -> dict[str, str] | None:
    """
    >>> parse_xforward("name=mx.example.org ADDR=192.0.2.1")
    {'NAME': 'mx.example.org', 'ADDR': '192.0.2.1'}
    """
    attributes = {}
    for attribute in filter(None, argument.split(" ")):
        name, equals, value = attribute.partition("=")
        if not equals or name.upper() not in XFORWARD_NAMES:
            return None
        attributes[name.upper()] = value
    return attributes or None
