"""The site's contacts, in memory. One thread may add while others ask."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable

from spamd.lesson import DAY
from spamd.mail.domains import address_domain
from spamd.service.contacts.lookalikes import DomainShapes, is_brand_name, is_full_name, is_role, name_key
from spamd.store.records import Contact, Tie

SITE = ""  # in the place of a user, for what may show in anyone's score
REGULAR_AFTER, REGULAR_DAYS = 14 * DAY, 3  # from the first message to the last, and the days with any
LIFETIMES = {Tie.SENT: 30 * DAY, Tie.WROTE: 365 * DAY, Tie.HEARD: 365 * DAY, Tie.IS: 365 * DAY}
LIMITS = {Tie.SENT: 200_000, Tie.WROTE: 50_000, Tie.HEARD: 50_000, Tie.IS: 50_000}  # the newest are read
MAX_PAIRS = 400_000
ROLE = "role"


def pair(user: str, address: str) -> int:
    """Stands for "this user wrote to that address" without storing the address."""
    return int.from_bytes(hashlib.blake2b(f"{user}\n{address}".encode(), digest_size=7).digest())


def id_digest(message_id: str) -> int:
    return pair(SITE, message_id)


@functools.lru_cache(4096)
def party(address: str) -> str:
    """Who is behind an address. A domain's role mailboxes are one party, and any other stands alone.

    >>> party("billing@example.net"), party("ann+shop@example.net")
    ('@example.net', 'ann@example.net')
    """
    local, at, host = address.rpartition("@")
    return ("" if is_role(address) else local.partition("+")[0] or local) + at + host


class Circle:
    """Those whom one user knows, or the whole site."""

    __slots__ = ("domains", "names", "proven")

    def __init__(self) -> None:
        self.domains = DomainShapes()
        self.names: dict[str, str] = {}  # by name key: the domain that may use it, if it is a brand's
        self.proven: set[str] = set()  # parties whose mail has come with proof

    def add(self, domain: str, display_name: str, may_be_person: bool) -> None:
        self.domains.add(domain)
        key = name_key(display_name)
        if is_brand_name(key, domain) and not may_be_person:
            self.names[key] = domain.partition(".")[0]
        elif may_be_person and is_full_name(key):
            self.names[key] = ""


class ContactBook:
    """Adding a contact again changes nothing."""

    def __init__(self) -> None:
        self.pairs: set[int] = set()
        self.sent_ids: set[int] = set()
        self.senders: set[str] = set()  # users whose outbound mail we see
        self.colleagues: dict[str, frozenset[str]] = {}  # by name key, the addresses that they send from
        self.regulars: set[str] = set()  # parties
        self.circles: dict[str, Circle] = defaultdict(Circle)
        self._others: set[int] = set()

    @property
    def is_crowded(self) -> bool:
        return len(self.pairs) + len(self.sent_ids) + len(self._others) > 2 * (
            MAX_PAIRS + sum(LIMITS.values())
        )

    def wrote_to(self, user: str, address: str) -> bool:
        return any(pair(user, x) in self.pairs for x in {address, party(address)})

    def add(self, contacts: Iterable[Contact]) -> None:
        for x in contacts:
            if x.tie == Tie.SENT:
                self.sent_ids.add(int(x.subject) if x.subject.isdecimal() else 0)  # it may be damaged
                self.senders.add(x.name)
                continue
            self._others.add(hash((x.name, x.subject, x.display_name)))
            if x.tie == Tie.WROTE:
                domain, _, role = x.subject.partition(" ")
                self.circles[x.name].add(domain, x.display_name, role != ROLE)
            elif x.tie == Tie.HEARD:
                self._hear(x)
            elif is_full_name(key := name_key(x.display_name)):
                self.colleagues[key] = self.colleagues.get(key, frozenset()) | {x.subject}

    def _hear(self, x: Contact) -> None:
        """The site's circle gets no person, since a forged message could then ask who knows them."""
        is_regular = x.days >= REGULAR_DAYS and x.time - x.first >= REGULAR_AFTER
        is_person = not x.subject.startswith("@")
        circle = self.circles[SITE if is_regular and not is_person else x.name]
        circle.proven.add(x.subject)
        if is_regular:
            self.regulars.add(x.subject)
        if is_regular or pair(x.name, x.subject) in self.pairs:
            circle.add(address_domain(x.subject), x.display_name, is_person)
