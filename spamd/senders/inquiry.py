"""All the checks of one message: they run side by side, and whatever has no answer in time is left out."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Iterable
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from spamd.config.dns import DnsSettings
from spamd.failures import describe_fault
from spamd.mail.domains import registered_domain
from spamd.mail.excerpt import Excerpt
from spamd.senders.arc import check_arc, is_sealed
from spamd.senders.block_lists import BlockList, address_entry, domain_entries
from spamd.senders.dkim import check_dkim, signatures_of
from spamd.senders.dmarc import dmarc_result, find_policy, is_related
from spamd.senders.names import Address, as_address, as_domain, is_inside
from spamd.senders.own_clients import has_logged_in, is_exchanger
from spamd.senders.resolver import SECONDS, LookupFailed, Resolver
from spamd.senders.reverse import check_reverse
from spamd.senders.signed_mail import SignedMail
from spamd.senders.spf import check_spf

log = logging.getLogger(__name__)

_REWRITTEN = re.compile(r"SRS(?:0[=+-][^=]*+=[^=]*+|1[=+-][^=]*+)=([^=]++)=(.*)", re.IGNORECASE)

T = TypeVar("T")


class _Check(NamedTuple):
    method: str
    domain: str
    task: asyncio.Task[str | None]


class _ListQuery(NamedTuple):
    zone: str
    role: str
    task: asyncio.Task[bool | None]


class Verifier:
    """What the messages of one process share."""

    def __init__(self, settings: DnsSettings, own_domains: Iterable[str]) -> None:
        self.resolver = resolver = Resolver(settings.resolvers)
        self.address_lists = [BlockList(zone, True, resolver) for zone in settings.address_lists]
        self.domain_lists = [BlockList(zone, False, resolver) for zone in settings.domain_lists]
        self.own_domains = frozenset(map(registered_domain, own_domains))

    def begin(self, address: str, helo: str, sender: str) -> "Inquiry":
        """Call at MAIL, on the event loop. `address` is the client's, and may be empty."""
        return Inquiry(self, address, helo, sender)


class Inquiry:
    """One that is never finished needs no closing, as the number of its lookups is bounded."""

    def __init__(self, verifier: Verifier, client: str, helo: str, sender: str) -> None:
        self._verifier, resolver = verifier, verifier.resolver
        self._tasks: list[asyncio.Task[Any]] = []
        self._checks: list[_Check] = []
        self._queries: list[_ListQuery] = []
        address, helo = as_address(client), as_domain(helo)
        local_part, self._envelope_domain = _original_sender(sender, verifier.own_domains)
        self._client = None if address is None or is_inside(address) else address  # if it is the sender's
        if address is None:
            return
        if domain := self._envelope_domain if sender else helo:  # RFC 7208 2.4
            self._check("spf", domain, check_spf(resolver, address, local_part, domain, helo))
        if self._client:
            self._check("iprev", "", check_reverse(resolver, address))
            self._ask(verifier.address_lists, [("client", address_entry(address))])

    async def finish(self, raw: bytes | None, excerpt: Excerpt, recipients: Iterable[str] = ()) -> Excerpt:
        """The excerpt with what was found, within SECONDS. `raw` is None if we hold only a part of it."""
        is_user = self._client is not None and has_logged_in(raw or excerpt.headers, self._client)
        resolver = self._verifier.resolver
        author = as_domain(excerpt.sender.rpartition("@")[2])
        backup = (
            self._start(self._is_backup(self._client, [*self._checks], recipients)) if self._client else None
        )
        is_read = raw is not None and self._check_signatures(SignedMail(raw, resolver), author)
        policy = self._start(find_policy(resolver, author)) if author else None
        if zones := self._verifier.domain_lists:
            self._ask(zones, domain_entries((author, self._envelope_domain), excerpt.links))
        if self._tasks:
            for late in (await asyncio.wait(self._tasks, timeout=SECONDS))[1]:
                late.cancel()
        if is_own := is_user or bool(backup and _outcome(backup)):
            self._client = None
            self._checks = [check for check in self._checks if check.method != "iprev"]
            self._queries = [query for query in self._queries if query.role != "client"]
        ours = self._results(author, _outcome(policy) if policy else None, is_read, is_own)
        ours += ["auth=pass"] if is_user else []
        from_mta = {result.partition("=")[0] for result in excerpt.authentication}
        results = (*excerpt.authentication, *(x for x in ours if x.partition("=")[0] not in from_mta))
        return replace(excerpt, authentication=tuple(dict.fromkeys(results)), listings=self._listings())

    async def _is_backup(self, client: Address, checks: list[_Check], recipients: Iterable[str]) -> bool:
        """Nothing is looked up for a client that passes SPF."""
        if "pass" in [await check.task for check in checks if check.method == "spf"]:
            return False
        domains = (
            as_domain(x.rpartition("@")[2]) for x in (*recipients, *sorted(self._verifier.own_domains))
        )
        return await is_exchanger(self._verifier.resolver, client, domains)

    def _check_signatures(self, mail: SignedMail, author: str) -> bool:
        if not mail.is_within_limits:
            return False
        for signature in signatures_of(mail, author):
            self._check("dkim", signature.domain, check_dkim(mail, signature))
        if is_sealed(mail):
            self._check("arc", "", check_arc(mail))
        return True

    def _results(self, author: str, policy: str | None, is_read: bool, is_own: bool) -> list[str]:
        found = [(method, _outcome(task), domain) for method, domain, task in self._checks]
        authors = {result for _, result, domain in found if is_related(domain, author)}
        if (is_own or None in authors) and "pass" not in authors:
            return []  # the missing answer may have been the proof, so the failures must not stand alone
        if not self._client:  # no domain lists the site's own gateway
            found = [check for check in found if check[0] != "spf" or check[1] == "pass"]
        results = [f"{method}={result} {domain}".rstrip() for method, result, domain in found if result]
        if policy is not None:
            passed = [(method, domain) for method, result, domain in found if result == "pass"]
            result = dmarc_result(policy, author, passed)
            if result == "pass" or (self._client and is_read and not authors & {None, "policy"}):
                results.append(f"dmarc={result} {author}")
        if results and is_read and all(check.method != "dkim" for check in self._checks):
            results.append("dkim=none")
        return results

    def _listings(self) -> tuple[str, ...]:
        found = [(zone, role, _outcome(task)) for zone, role, task in self._queries]
        not_clear = {zone for zone, _, is_listed in found if is_listed is not False}
        listings = [f"{zone}={role}" for zone, role, is_listed in found if is_listed]
        return tuple(dict.fromkeys(listings + [f"{x}=clear" for x, _, _ in found if x not in not_clear]))

    def _check(self, method: str, domain: str, work: Coroutine[None, None, str]) -> None:
        self._checks.append(_Check(method, domain, self._start(work)))

    def _ask(self, zones: list[BlockList], entries: list[tuple[str, str]]) -> None:
        for zone in zones:
            self._queries += [_ListQuery(zone.name, role, self._start(zone.has(x))) for role, x in entries]

    def _start(self, work: Coroutine[None, None, T]) -> asyncio.Task[T | None]:
        self._tasks.append(task := asyncio.create_task(_unless_it_fails(work)))
        return task


async def _unless_it_fails(work: Coroutine[None, None, T]) -> T | None:
    try:
        return await work
    except LookupFailed:
        return None
    except Exception as error:
        log.error("a check of the sender failed, and is left out: %s", describe_fault(error))
        return None


def _outcome(task: asyncio.Task[T | None]) -> T | None:
    return task.result() if task.done() and not task.cancelled() else None


def _original_sender(sender: str, own_domains: frozenset[str]) -> tuple[str, str]:
    """The local part and the domain that the client gave, which our MTA may have rewritten by SRS since."""
    local_part, _, domain = sender.rpartition("@")
    if (rewritten := _REWRITTEN.match(local_part)) and registered_domain(domain) in own_domains:
        domain, local_part = rewritten.groups()
    return local_part, as_domain(domain)
