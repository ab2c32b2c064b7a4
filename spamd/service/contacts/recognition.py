"""From the site's contacts to the facts about one message. No I/O.

Nothing here may show a user whom a colleague writes to. So a user's own contacts count only in a copy that
nobody else gets, and those of others only for mail with proof, which no user can forge.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from spamd.mail.domains import address_domain, registered_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import LOOKALIKES, Fact
from spamd.mail.origin import is_logged_in, proof_of, reply_address, was_forwarded
from spamd.mail.threads import parent_ids
from spamd.service.contacts.book import SITE, Circle, ContactBook, id_digest, pair, party
from spamd.service.contacts.lookalikes import DomainShapes, is_role, name_key
from spamd.service.contacts.opinions import Opinions, objects
from spamd.service.users.names import domain_of, normal
from spamd.store.records import Concern

_ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]++@[\w.-]++")
_OF_A_LIST = re.compile(rb"\n(?i:list-id|list-post|mailing-list):")
_NAMED_ADDRESSES = 10


@functools.lru_cache(256)
def _shapes_of(domains: tuple[str, ...]) -> DomainShapes:
    shapes = DomainShapes()
    for domain in filter(None, domains):
        shapes.add(registered_domain(domain))
    return shapes


@functools.lru_cache(4096)
def _imitates_ours(ours: DomainShapes, host: str) -> bool:
    """Unlike a circle's domains, ours never change."""
    return ours.is_imitated_by(host)


def concern_of(excerpt: Excerpt, names: Sequence[str]) -> Concern:
    """All that a Recognition may ask its book about."""
    sender, ids = party(normal(excerpt.sender)), (*excerpt.returned_ids, *parent_ids(excerpt))
    pairs = [pair(SITE, sender), pair(SITE, normal(excerpt.sender))]
    return Concern(names, [sender, *(str(id_digest(x)) for x in ids)], pairs)


class Recognition:
    """Of one copy of one message."""

    def __init__(
        self,
        book: ContactBook,
        opinions: Opinions,
        excerpt: Excerpt,
        names: Sequence[str],
        ours: tuple[str, ...],
    ) -> None:
        """`names` are the recipient's, the user's first; a shared copy has none. `ours` are our domains."""
        self._book, self._opinions, self._excerpt, self._names = book, opinions, excerpt, names
        self._user = names[0] if names else None
        self._ours = _shapes_of(ours)
        self._circles: list[Circle] = [book.circles[x] for x in (SITE, *names) if x in book.circles]
        self._sender = normal(excerpt.sender)
        self._domain, self._proof = address_domain(self._sender), proof_of(excerpt)

    def facts(self) -> tuple[str, ...]:
        standing = self._standing()
        facts = [standing] if standing else list(self._impersonation())
        if self._excerpt.returned_ids and self._was_sent(self._excerpt.returned_ids):
            facts = [Fact.OWN_BOUNCE]
        elif self._answers_us() and LOOKALIKES.isdisjoint(facts) and not objects(self._said(), self._user):
            facts = [Fact.ANSWER, *filter(None, [standing])]
        elif self._is_foreign_bounce():  # a host of long standing returns forged mail too
            facts = [*(x for x in facts if x is not standing), Fact.FOREIGN_BOUNCE]
        return tuple(map(str, facts or [Fact.NOTHING]))

    def _said(self) -> dict[str, bool]:
        return self._opinions.on(self._excerpt.sender, bool(self._proof))

    def _was_sent(self, ids: Iterable[str]) -> bool:
        return any(id_digest(x) in self._book.sent_ids for x in ids)

    def _answers_us(self) -> bool:
        return bool(self._book.sent_ids) and self._was_sent(parent_ids(self._excerpt))

    def _is_foreign_bounce(self) -> bool:
        """A relay may have given our mail another id, so it must also name nobody whom the user wrote to."""
        if not (self._excerpt.returned_ids and self._user in self._book.senders):
            return False
        named = _ADDRESS.findall(self._excerpt.text)[:_NAMED_ADDRESSES]
        return not any(map(self._is_written_to, map(normal, named)))

    def _is_written_to(self, address: str) -> bool:
        return bool(self._book.pairs) and any(self._book.wrote_to(x, address) for x in self._names)

    def _standing(self) -> Fact | None:
        if not self._proof or objects(said := self._said(), self._user):
            return None
        if self._is_written_to(self._sender):
            return Fact.CORRESPONDENT
        return Fact.REGULAR if party(self._sender) in self._book.regulars and not any(said.values()) else None

    def _impersonation(self) -> Iterator[Fact]:
        if self._proof is False and (forgery := self._forgery()) and not was_forwarded(self._excerpt):
            yield forgery
        if self._domain and self._domain not in self._ours:
            likenesses = list(filter(None, (self._borrowed_name(), self._borrowed_domain())))
            if likenesses and not self._is_vouched_for():
                yield from likenesses
        if self._replies_elsewhere():
            yield Fact.REPLY_ELSEWHERE

    def _forgery(self) -> Fact | None:
        if self._domain in self._ours:
            return None if is_logged_in(self._excerpt) else Fact.OWN_DOMAIN
        has_failed = any(x.startswith("dmarc=fail") for x in self._excerpt.authentication)
        if not (self._had_proof() or (has_failed and self._is_written_to(self._sender))):
            return None
        return Fact.FORGED_SERVICE if is_role(self._sender) else Fact.FORGED

    def _had_proof(self) -> bool:
        return any(party(self._sender) in circle.proven for circle in self._circles)

    def _is_vouched_for(self) -> bool:
        if self._is_written_to(self._sender):
            return True
        said = self._said()
        if said.get(self._user or SITE) is False:  # their own mail from it was wanted
            return True
        is_known = self._book.wrote_to(SITE, self._sender) or party(self._sender) in self._book.regulars
        return bool(self._proof) and (is_known or (bool(said) and not any(said.values())))

    def _borrowed_name(self) -> Fact | None:
        if not (self._book.colleagues or self._circles) or not (key := name_key(self._excerpt.sender_name)):
            return None
        if addresses := self._book.colleagues.get(key):
            fact = None if self._sender in addresses else Fact.COLLEAGUES_NAME
        else:
            owners = [x.names[key] for x in self._circles if key in x.names]
            is_borrowed = owners and self._domain.partition(".")[0] not in owners
            fact = Fact.KNOWN_NAME if is_borrowed and not self._is_own_regular() else None
        # A list that takes the place of the author's address keeps the name.
        is_by_list = fact and _OF_A_LIST.search(self._excerpt.headers)
        return None if is_by_list and self._is_ours_or_known(normal(reply_address(self._excerpt))) else fact

    def _is_own_regular(self) -> bool:
        return self._had_proof() and party(self._sender) in self._book.regulars

    def _is_ours_or_known(self, address: str) -> bool:
        return address_domain(address) in self._ours or self._is_written_to(address)

    def _borrowed_domain(self) -> Fact | None:
        host = domain_of(self._sender)
        if any(self._domain in circle.domains for circle in self._circles):
            return None
        if _imitates_ours(self._ours, host):
            return Fact.LIKE_OWN_DOMAIN
        return Fact.LIKE_KNOWN_DOMAIN if any(x.domains.is_imitated_by(host) for x in self._circles) else None

    def _replies_elsewhere(self) -> bool:
        address = reply_address(self._excerpt)
        if not address or address_domain(address := normal(address)) == self._domain:
            return False
        return not (self._is_ours_or_known(address) or _OF_A_LIST.search(self._excerpt.headers))
