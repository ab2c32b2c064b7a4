"""Evidence about who sent a message, and what each piece is worth before any lesson."""

import functools
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import Fact
from spamd.mail.origin import proof_of, was_forwarded

_PROVEN, _UNPROVEN = "has proof of its sender's domain", "has no proof of its sender's domain"
_NAMELESS = "comes from a client without a confirmed name"
_FAILURES = {  # only the first that applies counts, as each follows from the next
    "dmarc=fail": "fails its domain's DMARC policy",
    "spf=fail": "fails SPF",
    "spf=softfail": "fails SPF softly",
}

# In log-odds for spam, set from general knowledge of mail.
LISTED = 1.5
OF_DISGUISE = {  # the sender may be posing as someone else
    _FAILURES["dmarc=fail"]: 1.5,
    Fact.OWN_DOMAIN: 1.8,
    Fact.FORGED: 0.7,  # people write through lists and other providers' servers, which services do not
    Fact.FORGED_SERVICE: 1.8,
    Fact.COLLEAGUES_NAME: 1.8,
    Fact.KNOWN_NAME: 1.5,
    Fact.LIKE_OWN_DOMAIN: 1.8,
    Fact.LIKE_KNOWN_DOMAIN: 1.8,
    Fact.REPLY_ELSEWHERE: 0.6,
}
PRIORS: dict[str, float] = OF_DISGUISE | {
    _PROVEN: -0.3,
    _UNPROVEN: 0.3,
    _FAILURES["spf=fail"]: 0.8,
    _FAILURES["spf=softfail"]: 0.5,
    _NAMELESS: 0.6,
    Fact.FOREIGN_BOUNCE: 1.8,
    Fact.GENUINE: -2.0,
    Fact.REGULAR: -6.0,
    Fact.CORRESPONDENT: -7.0,
    Fact.ANSWER: -12.0,
    Fact.OWN_BOUNCE: -12.0,
}
_NEED_CHECKS = frozenset(
    {Fact.REGULAR, Fact.CORRESPONDENT, Fact.OWN_DOMAIN, Fact.FORGED, Fact.FORGED_SERVICE}
)


class Piece(NamedTuple):
    text: str
    key: int
    question: int  # the key of the check that can give it
    prior: float
    is_disguise: bool
    is_alibi: bool  # the lessons that speak against the message were about its imitations


class Origin(NamedTuple):
    questions: tuple[int, ...] = ()  # the keys of the checks that were made, whatever they found
    pieces: tuple[Piece, ...] = ()
    has_priors: bool = True  # otherwise a prior only says which way its piece may point

    def without_credit(self) -> "Origin":
        return self._replace(pieces=tuple(piece for piece in self.pieces if piece.prior > 0))


def origin_of(excerpt: Excerpt, has_priors: bool) -> Origin:
    if not (excerpt.facts or excerpt.authentication or excerpt.listings):
        return Origin()
    return _origin(tuple(_answers(excerpt)), has_priors)


@functools.lru_cache(256)
def _origin(found: tuple[tuple[str, str], ...], has_priors: bool) -> Origin:
    questions = tuple(dict.fromkeys(_key(question) for question, _ in found))
    return Origin(questions, tuple(_piece(*x) for x in dict.fromkeys(found) if x[1]), has_priors)


def _answers(excerpt: Excerpt) -> Iterator[tuple[str, str]]:
    """Each question that was asked, with a piece of evidence or else with nothing."""
    proof = proof_of(excerpt)
    if excerpt.authentication:
        results = {entry.partition(" ")[0] for entry in excerpt.authentication}
        if proof:
            yield "proof", _PROVEN
        elif proof is False and not was_forwarded(excerpt):
            yield "proof", next((text for x, text in _FAILURES.items() if x in results), _UNPROVEN)
        if not results.isdisjoint(("iprev=pass", "iprev=fail", "iprev=permerror")):
            yield "iprev", "" if "iprev=pass" in results else _NAMELESS
    for listing in excerpt.listings:
        zone, _, role = listing.rpartition("=")
        yield zone, "" if role == "clear" else f"is listed by {zone}"
    if excerpt.facts:
        yield from (("contacts", ""),) if proof is None else (("contacts", ""), ("proven contacts", ""))
        for fact in filter(PRIORS.__contains__, excerpt.facts):
            yield "proven contacts" if fact in _NEED_CHECKS else "contacts", fact


def _piece(question: str, text: str) -> Piece:
    return Piece(
        text, _key(text), _key(question), PRIORS.get(text, LISTED), text in OF_DISGUISE, text == Fact.GENUINE
    )


def _key(text: str) -> int:
    return zlib.crc32(text.encode())
