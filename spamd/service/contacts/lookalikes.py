"""Names and domains as a reader takes them in."""

import functools
import re
import unicodedata

from spamd.mail.domains import registered_domain
from spamd.mail.text.disguises import TO_LATIN

SHORTEST_LABEL = 6  # of a domain whose misspellings count. Shorter names are one letter apart by chance
_COMPARED = 64  # domains that begin or end alike

_ROLE = re.compile(
    r"(?:no|do|not|donot)?reply|no|do|not|accounts?|accounting|admin|alerts?|billing|bookings?|care|contact"
    r"|customers?|desk|help|helpdesk|hello|info|invoices?|it|mail|mailer|marketing|news|newsletters?"
    r"|notifications?|notify|office|orders?|payments?|receipts?|sales|security|services?|shipping"
    r"|statements?|support|team|the|updates?|rechnung|kundenservice|kontakt"
)
_ASIDE = re.compile(r"\s[-–—|/]\s.*|[(\[<|].*")
_WORD = re.compile(r"[^\W_]++")
_TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof", "ceo", "cfo"})
_SAME_SHAPE = str.maketrans("01i5ıłø", "ollsllo", "-")


def is_role(address: str) -> bool:
    """Whether only the domain's owner has such a mailbox, at a freemail provider too.

    >>> [is_role(x + "@example.net") for x in ("no-reply", "billing", "ann", "billing7")]
    [True, True, False, False]
    """
    return all(map(_ROLE.fullmatch, re.split("[._-]", address.rpartition("@")[0].partition("+")[0])))


@functools.lru_cache(4096)
def name_key(display_name: str) -> str:
    """The same for each way to write a name; empty if it names nobody in particular.

    >>> name_key("Lee, Ánn B. (Accounts)") == name_key("Dr. ANN LEE - CEO"), name_key("Customer Service")
    (True, '')
    """
    words = _WORD.findall(_unaccented(_ASIDE.sub("", display_name).casefold()))
    if "@" in display_name.partition(" ")[0] or not words:
        return ""
    if not any(map(str.isascii, words)) and min("".join(words)) >= "\u1100":  # East Asian: spaces vary
        words = list("".join(words))
    kept = (x for x in words if not (x in _TITLES or _ROLE.fullmatch(x) or (len(x) == 1 and x.isascii())))
    return " ".join(sorted(map(_shape, kept)))


def is_full_name(key: str) -> bool:
    """Many people share a first name."""
    return " " in key


def is_brand_name(key: str, domain: str) -> bool:
    label = _shape(domain.partition(".")[0])
    words = key.split()
    return label in words or (len(words) > 1 and all(word in label for word in words))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(x for x in unicodedata.normalize("NFKD", text) if not unicodedata.combining(x))


def _shape(text: str) -> str:
    latin = text if text.isascii() else _unaccented(text).translate(TO_LATIN)
    return latin.translate(_SAME_SHAPE).replace("rn", "m").replace("vv", "w")


def _domain_shape(domain: str) -> str:
    try:
        labels = [x[4:].encode().decode("punycode") if x[:4] == "xn--" else x for x in domain.split(".")]
    except UnicodeError:
        labels = [domain]
    return _shape(".".join(labels))


class DomainShapes:
    """Finds whether a host imitates one of many registered domains, without comparing it to them all."""

    def __init__(self) -> None:
        self._domains: set[str] = set()
        self._shapes: set[str] = set()
        self._by_end: dict[str, tuple[str, ...]] = {}

    def __contains__(self, domain: str) -> bool:
        return domain in self._domains

    def add(self, domain: str) -> None:
        if domain not in self._domains:
            self._domains.add(domain)
            self._shapes.add(shape := _domain_shape(domain))
            if len(domain.partition(".")[0]) >= SHORTEST_LABEL:
                for end in _ends(shape):
                    self._by_end[end] = (*self._by_end.get(end, ()), shape)[-_COMPARED:]

    def is_imitated_by(self, host: str) -> bool:
        """By letters that look the same, by one slip of the pen, or by holding it among other words.

        >>> (ours := DomainShapes()).add("example.com")
        >>> hosts = "exarnp1e.com", "exmaple.com", "example.co", "example.com.a.net", "example-pay.com"
        >>> all(map(ours.is_imitated_by, hosts)), any(map(ours.is_imitated_by, ("example.org", "ample.com")))
        (True, False)
        """
        if not self._domains or registered_domain(host) in self._domains:
            return False
        shape, held = _imitations(host)
        if shape in self._shapes or not self._domains.isdisjoint(held):
            return True
        return any(_differ_by_a_slip(shape, x) for end in _ends(shape) for x in self._by_end.get(end, ()))


@functools.lru_cache(4096)
def _imitations(host: str) -> tuple[str, tuple[str, ...]]:
    """The shape of its registered domain, and the domains that it holds."""
    domain = registered_domain(host)
    label, _, suffix = domain.partition(".")
    held = [f"{word}.{suffix}" for word in label.split("-") if len(word) >= SHORTEST_LABEL - 1]
    words = re.split("[.-]", host.removesuffix(suffix))[:8]
    held += [".".join(words[start : start + size]) for size in (2, 3) for start in range(len(words) - size)]
    return _domain_shape(domain), tuple(held)


def _ends(shape: str) -> tuple[str, str]:
    """One slip leaves one of them as it is."""
    return shape[:2], "…" + shape.partition(".")[0][-3:]


def _differ_by_a_slip(one: str, other: str) -> bool:
    """One letter added, dropped or changed, or two that have changed places."""
    if abs(len(one) - len(other)) > 1:
        return False
    shorter = min(len(one), len(other))
    start = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    one, other = one[start:], other[start:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]
