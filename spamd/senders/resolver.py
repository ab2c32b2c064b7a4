"""Asynchronous lookups, with a cache."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import dns.asyncresolver
import dns.exception
import dns.name
import dns.resolver
from cachetools import TLRUCache
from dns.message import QueryMessage
from dns.nameserver import Do53Nameserver

from spamd.config.dns import SYSTEM, parse_resolver

log = logging.getLogger(__name__)

SECONDS = 2.0  # for one lookup, and for all that a message waits for
MAX_OPEN = 200  # lookups on their way, each with a socket
CACHE_BYTES = 8 << 20
_LONGEST_TTL = 3600
_LONGEST_NEGATIVE_TTL = 300
_OBJECT_BYTES = 100  # what holding a name or a record costs, besides its text

Kind = Literal["A", "AAAA", "MX", "PTR", "TXT"]
Question = tuple[str, Kind]
Records = tuple[str, ...]


class LookupFailed(Exception):
    """There is no answer, which says nothing about the sender."""


class _Cached(NamedTuple):
    records: Records
    seconds: int

    @property
    def size(self) -> int:
        return 8 * _OBJECT_BYTES + sum(_OBJECT_BYTES + len(record) for record in self.records)


def system_resolvers() -> list[str]:
    """Those in /etc/resolv.conf."""
    try:
        return [str(server) for server in dns.resolver.Resolver().nameservers]
    except (dns.exception.DNSException, ValueError):
        return []


class Resolver:
    """For use on one event loop."""

    def __init__(self, resolvers: Sequence[str]) -> None:
        self.servers = list(map(parse_resolver, system_resolvers() if SYSTEM in resolvers else resolvers))
        if not self.servers:
            log.warning("senders cannot be checked, as /etc/resolv.conf names no resolver")
        self._stub = dns.asyncresolver.Resolver(configure=False)
        self._stub.nameservers = [Do53Nameserver(server.host, server.port) for server in self.servers]
        self._stub.timeout = SECONDS / 2 if len(self.servers) > 1 else SECONDS
        self._stub.use_edns(payload=1232)
        self._cache: TLRUCache[Question, _Cached] = TLRUCache(
            CACHE_BYTES, lambda _, found, now: now + found.seconds, time.monotonic, lambda found: found.size
        )
        self._open: dict[Question, asyncio.Task[Records | None]] = {}

    async def lookup(self, name: str, kind: Kind) -> Records:
        """Empty if there is no such record. Of MX the hosts; of TXT the strings joined, as Latin-1."""
        question = (name, kind)
        if cached := self._cache.get(question):
            return cached.records
        if question not in self._open:
            if len(self._open) >= MAX_OPEN:
                raise LookupFailed
            self._open[question] = asyncio.create_task(self._fetch(question))
        # Other messages may wait for the same answer, and one that comes too late still serves the next.
        records = await asyncio.shield(self._open[question])
        if records is None:
            raise LookupFailed
        return records

    async def _fetch(self, question: Question) -> Records | None:
        try:
            found = self._cache[question] = await self._ask(*question)
        except (dns.exception.DNSException, OSError):
            return None
        finally:
            del self._open[question]
        return found.records

    async def _ask(self, text: str, kind: Kind) -> _Cached:
        try:
            name = dns.name.Name([*text.encode().split(b"."), b""])
        except (dns.exception.DNSException, UnicodeError):  # no such name can exist
            return _Cached((), 0)
        try:
            answer = await self._stub.resolve(name, kind, raise_on_no_answer=False, lifetime=SECONDS)
        except dns.resolver.NXDOMAIN as absence:
            return _nothing(absence.response(name))  # type: ignore[no-untyped-call]
        self._prefer(answer.nameserver, answer.port)
        if answer.rrset is None:
            return _nothing(answer.response)
        seconds = min(answer.chaining_result.minimum_ttl, _LONGEST_TTL)
        return _Cached(tuple(_as_text(record, kind) for record in answer.rrset), seconds)

    def _prefer(self, host: str | None, port: int | None) -> None:
        """The server that answered is asked first, so that one which is down delays few lookups."""
        self.servers.sort(key=lambda server: (server.host, server.port) != (host, port))
        self._stub.nameservers = [Do53Nameserver(server.host, server.port) for server in self.servers]


def _nothing(response: QueryMessage) -> _Cached:
    """RFC 2308 5. With no SOA in the response, as from many block lists, our own limit holds."""
    return _Cached((), min(response.resolve_chaining().minimum_ttl, _LONGEST_NEGATIVE_TTL))


def _as_text(record: Any, kind: Kind) -> str:
    if kind == "TXT":
        return b"".join(record.strings).decode("latin-1")
    return str(record.exchange if kind == "MX" else record).lower().removesuffix(".")
