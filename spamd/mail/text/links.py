"""Links in text, and names that claim to be what they are not."""

import re

from spamd.mail.domains import address_domain, is_known_suffix, link_host, registered_domain
from spamd.mail.text.bounds import first_and_last
from spamd.mail.text.visible import unescape

MAX_LINKS = 24
MAX_LINK_BYTES = 160

_AFTER_SCHEME = re.compile(rb"://(?i:(?<=(https)://)|(?<=(http)://)|(?<=(ftp)://))([!#-;=?-~]++)")
_WITHOUT_SCHEME = re.compile(rb"www\.(?<![/\w.@]www\.)[!#-;=?-~]++")
_SHOWN_HOST = re.compile(rb"\s*+(?:https?://)?((?>(?:[a-z0-9-]++\.)+)([a-z]{2,20}+))(?:[/:?]\S*+)?\s*+$")
_NAMED_HOST = re.compile(r"(?<![\w.-])(?>(?:[a-z0-9-]{2,}+\.)+)([a-z]{2,20}+)(?![\w@-]|\.\w)")


def links_in(text: bytes) -> list[bytes]:
    links = [b"%b%b%b://%b" % groups for groups in _AFTER_SCHEME.findall(text)]
    return [link.rstrip(b".,;:!?)]'")[:MAX_LINK_BYTES] for link in links + _WITHOUT_SCHEME.findall(text)]


def kept_links(links: list[bytes]) -> tuple[str, ...]:
    """Each once, and no more than an excerpt holds."""
    return tuple(map(_as_text, first_and_last(list(dict.fromkeys(links)), MAX_LINKS)))


def _as_text(link: bytes) -> str:
    link = link.replace(b"&amp;", b"&")
    return (unescape(link) if b"&#" in link else link).decode("utf-8", "ignore")


def shows_other_target(shown: bytes, target: bytes) -> bool:
    """Whether the text of a link is itself an address, in another domain than the link leads to."""
    named = _SHOWN_HOST.match(shown[:300].lower())
    if named is None:
        return False
    host, real = named[1].decode(), link_host(_as_text(target))
    return (
        host != real
        and is_known_suffix(named[2].decode())
        and registered_domain(host) != registered_domain(real)
    )


def names_other_domain(display_name: str, address: str) -> bool:
    """Whether the display name holds an address or a domain that is not the sender's."""
    named = _NAMED_HOST.search(display_name.lower()) if "." in display_name else None
    return bool(
        named and is_known_suffix(named[1]) and registered_domain(named[0]) != address_domain(address)
    )
