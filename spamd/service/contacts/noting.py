"""What mail adds to the site's contacts."""

from collections.abc import Iterator

from spamd.lesson import DAY
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import LOOKALIKES
from spamd.mail.origin import is_proven
from spamd.mail.provenance import Provenance
from spamd.service.contacts.book import ROLE, SITE, id_digest, pair, party
from spamd.service.contacts.lookalikes import is_role, name_key
from spamd.service.users.names import normal
from spamd.store.records import Contact, Tie

MAX_RECIPIENTS = 20  # of one message: a circular says little about each
_NOTED_A_DAY = 20_000


def written_to(user: str, recipients: tuple[str, ...]) -> list[str]:
    return [x for x in recipients[:MAX_RECIPIENTS] if x != user]  # spam often claims to be from its recipient


def pairs_of(user: str, recipients: tuple[str, ...]) -> set[int]:
    return {pair(who, party(x)) for x in written_to(user, recipients) for who in (user, SITE)}


def contacts_of_sent(
    user: str, recipients: tuple[str, ...], mail: Provenance, now: float
) -> Iterator[Contact]:
    """Of those written to, the domain and the name are kept, and not the address."""
    if mail.message_id:
        yield Contact(user, Tie.SENT, str(id_digest(mail.message_id)), "", now, now)
    name, address = mail.author
    if name:
        yield Contact(user, Tie.IS, normal(address), name, now, now)
    names = {normal(address): name for name, address in mail.addressees}
    for address in written_to(user, recipients):
        name = names.get(address, "")
        kind = ROLE if is_role(address) else name_key(name).replace(" ", "+")
        yield Contact(user, Tie.WROTE, f"{address_domain(address)} {kind}", name, now, now)


class Hearing:
    """Notes each proven sender of wanted mail about once a day, which keeps writes off the busy path."""

    def __init__(self) -> None:
        self._noted: set[tuple[str, str]] = set()
        self._day = 0.0

    def contacts_of(self, excerpt: Excerpt, users: tuple[str, ...], now: float) -> Iterator[Contact]:
        if not (is_proven(excerpt) and LOOKALIKES.isdisjoint(excerpt.facts)):
            return
        if now // DAY != self._day or len(self._noted) > _NOTED_A_DAY:
            self._noted, self._day = set(), now // DAY
        for user in users[:MAX_RECIPIENTS]:
            if (user, excerpt.sender) not in self._noted:
                self._noted.add((user, excerpt.sender))
                yield Contact(user, Tie.HEARD, party(normal(excerpt.sender)), excerpt.sender_name, now, now)
