"""Whether a domain lets the client send its mail (RFC 7208)."""

import asyncio
import re
import socket
from typing import Any

import spf

from spamd.senders.names import Address
from spamd.senders.resolver import Kind, Question, Records, Resolver

# Past these the result is permerror. RFC 7208 3.4 advises records of 450 bytes, and 4.6.4 allows 10 of them.
MAX_LOOKUPS = 50
MAX_RECORD = 4096
MAX_TEXT = 150_000  # that pyspf reads, in all its runs together
_LONG_TERM = re.compile(r"(?<![^ ])[^ ]{300}")  # pyspf's patterns take quadratic time in a term's length
_NETWORK = re.compile(r" [-+?~]?ip([46]):([0-9a-fA-F:.]++)(?:/(0|[1-9][0-9]{0,2}))?(?![^ ])")


class _Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class _Evaluation(spf.query):  # type: ignore[misc]
    """pyspf cannot wait. So it stops at the first answer that is missing, and runs again once we have it."""

    def __init__(self, address: Address, sender: str, helo: str) -> None:
        super().__init__(str(address), sender, helo)
        self.answers: dict[Question, Records] = {}
        self._address, self._text_read = address, 0
        self._policies: dict[Question, list[list[bytes]]] = {}

    def dns(self, name: str, qtype: Kind, cnames: None = None, ignore_void: bool = False) -> list[Any]:
        question = (name.lower().removesuffix("."), qtype)
        if question not in self.answers:
            raise _Unanswered(question)
        records = self.answers[question]
        if not records and not ignore_void:
            self.void_lookups += 1
            if self.void_lookups > spf.MAX_VOID_LOOKUPS:
                raise spf.PermError("Too many void lookups")
        if qtype == "TXT":
            self._text_read += len(records)
            policies = list(filter(self._is_policy, records))
            if question not in self._policies:
                shortened = (without_other_networks(text, self._address) for text in policies)
                self._policies[question] = [[text.encode("latin-1")] for text in shortened]
            return self._policies[question]
        self._text_read += 10 * len(records)
        if self._text_read > MAX_TEXT:
            raise spf.PermError("Too many records")
        return [(0, host) for host in records] if qtype == "MX" else list(records)

    def get_explanation(self, spec: str) -> None:
        """Nobody is shown it, so it is not looked up."""

    def _is_policy(self, text: str) -> bool:
        if text[:6].lower() != "v=spf1":
            return False
        self._text_read += len(text)
        if len(text) > MAX_RECORD or self._text_read > MAX_TEXT or _LONG_TERM.search(text):
            raise spf.PermError("Too long")
        return True


def without_other_networks(policy: str, address: Address) -> str:
    """Less the sound terms that cannot match. They are most of a policy, and pyspf is slow over each.

    >>> from ipaddress import ip_address
    >>> without_other_networks("v=spf1 ip4:10.0.0.0/8 ip6:::1 ip4:192.0.2.1 ip4:10.1", ip_address("10.0.0.7"))
    'v=spf1 ip4:10.0.0.0/8 ip4:10.1'
    """

    def kept(term: re.Match[str]) -> str:
        family, bits = (socket.AF_INET, 32) if term[1] == "4" else (socket.AF_INET6, 128)
        try:
            differences = int.from_bytes(socket.inet_pton(family, term[2])) ^ int(address)
            is_other = differences >> (bits - int(term[3] or bits)) or bits != address.max_prefixlen
        except (OSError, ValueError):  # no address, or too long a prefix
            return term[0]
        return "" if is_other else term[0]

    return _NETWORK.sub(kept, policy)


async def check_spf(resolver: Resolver, address: Address, local_part: str, domain: str, helo: str) -> str:
    # pyspf takes the domain from after the first "@", so a quoted local part must not hold one.
    evaluation = _Evaluation(address, f"{local_part[:128].replace('@', '_')}@{domain}", helo or "unknown")
    while len(evaluation.answers) <= MAX_LOOKUPS:
        try:
            return str(evaluation.check()[0])
        except _Unanswered as unanswered:
            question = unanswered.question
        except (ValueError, LookupError, AssertionError):  # what pyspf lets out on some malformed records
            break
        evaluation.answers[question] = await resolver.lookup(*question)
        await asyncio.sleep(0)  # other mail has a turn, also when every answer is in the cache
    return "permerror"
