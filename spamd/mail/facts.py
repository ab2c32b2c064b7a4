"""What only the site knows of a sender."""

from enum import StrEnum


class Fact(StrEnum):
    """Excerpts store the values, and `explain` shows them."""

    NOTHING = "is not known to the site"
    ANSWER = "answers mail that we sent"
    OWN_BOUNCE = "is the bounce of mail that we sent"
    CORRESPONDENT = "is from someone whom the recipient writes to, with proof"
    REGULAR = "is from a sender of long standing, with proof"
    GENUINE = "is the real mail that reported junk imitates"
    FOREIGN_BOUNCE = "is the bounce of mail that we never sent"
    OWN_DOMAIN = "uses our own domain without proof"
    FORGED = "uses the address of a known person, without their usual proof"
    FORGED_SERVICE = "uses the address of a known service, without its usual proof"
    COLLEAGUES_NAME = "uses the name of a colleague, from an outside address"
    KNOWN_NAME = "uses the name of a correspondent, from another address"
    LIKE_OWN_DOMAIN = "is from a domain that looks like ours"
    LIKE_KNOWN_DOMAIN = "is from a domain that looks like a correspondent's"
    REPLY_ELSEWHERE = "has a Reply-To that leads to another domain"


OF_SENT_MAIL = frozenset({Fact.ANSWER, Fact.OWN_BOUNCE})
LOOKALIKES = frozenset({Fact.LIKE_OWN_DOMAIN, Fact.LIKE_KNOWN_DOMAIN})
OF_HISTORY = frozenset({Fact.CORRESPONDENT, Fact.REGULAR})
