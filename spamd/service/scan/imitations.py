"""Recognises the real mail that reported junk imitates, or shares a service's template with.

The model learns all of a clone's words, so what it holds against the real mail must be set aside.
"""

import threading
from collections import defaultdict
from typing import NamedTuple

from spamd.likeness.copy_key import SENDER_KEY_LENGTH, copy_key
from spamd.likeness.fingerprint import (
    Fingerprint,
    claim_of,
    fingerprint,
    has_every_passage,
    is_copy_of_junk,
    sender_hash,
)
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.domains import address_domain, link_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.origin import proof_of

VARIANTS = 2  # of junk from the sender itself. With more, and no wanted mail among them, it is a spammer
_COMPARED = 8  # for each handle, of junk and of wanted mail


class _Taught(NamedTuple):
    is_junk: bool
    copy_key: str
    fingerprint: Fingerprint


class Imitations:
    """One thread may add while others ask. Few claims are ever asked for, so they are indexed only then."""

    def __init__(self) -> None:
        self._unindexed: dict[int, list[_Taught]] = defaultdict(list)
        self._junk: dict[int, NearCopies[_Taught]] = defaultdict(lambda: NearCopies(_COMPARED))
        self._wanted: dict[int, NearCopies[_Taught]] = defaultdict(lambda: NearCopies(_COMPARED))
        self._with_junk: set[int] = set()
        self._junk_senders: set[int] = set()
        self._lock = threading.Lock()

    def add(self, of: Fingerprint, key: str, is_junk: bool) -> None:
        with self._lock:
            if is_junk:
                self._junk_senders.add(of.sender)
            for claim in of.claims:
                self._unindexed[claim].append(_Taught(is_junk, key, of))
                if is_junk:
                    self._with_junk.add(claim)

    def is_genuine(self, excerpt: Excerpt) -> bool:
        """Whether some junk in this sender's name is near to the message, and all of that imitates it."""
        if not self._with_junk or (claim := claim_of(excerpt.sender)) not in self._with_junk:
            return False
        proof = proof_of(excerpt)
        is_backed = proof or (proof is None and _links_home(excerpt))
        if not is_backed and sender_hash(excerpt.sender) not in self._junk_senders:
            return False  # only junk from its own address could imitate it
        with self._lock:
            for x in self._unindexed.pop(claim, ()):
                (self._junk if x.is_junk else self._wanted)[claim].add(x.fingerprint.signature, x)
            if not (junk := self._junk[claim].near(signature(excerpt))):
                return False
            is_like_wanted = bool(self._wanted[claim].near(signature(excerpt)))
        own, key = fingerprint(excerpt), copy_key(excerpt)
        its_own = [x.fingerprint for x in junk if x.copy_key == key and x.fingerprint.proof == own.proof]
        if len({x.wording for x in its_own}) > VARIANTS and not is_like_wanted:
            return False
        return all(_imitates(x, own, key, bool(is_backed)) for x in junk)


def _links_home(excerpt: Excerpt) -> bool:
    return address_domain(excerpt.sender) in map(link_domain, excerpt.links)


def _imitates(taught: _Taught, own: Fingerprint, key: str, is_backed: bool) -> bool:
    """Without proof, only a message that says nothing beyond the junk can be its model."""
    junk = taught.fingerprint
    if not (own.proof or has_every_passage(junk.wording, own.wording)):
        return False
    if taught.copy_key == key:
        return junk.sender == own.sender and not is_copy_of_junk(own, junk, from_its_domain=True)
    is_from_elsewhere = taught.copy_key[:SENDER_KEY_LENGTH] != key[:SENDER_KEY_LENGTH]
    if own.proof:
        return is_from_elsewhere or not junk.proof
    return is_backed
