"""Who gets in, and how much of their mail a worker holds at once."""

import asyncio
import enum
import functools
import ipaddress
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from spamd.config.settings import Settings
from spamd.failures import TemporaryFailure
from spamd.mail.edits.writing import Edits

if TYPE_CHECKING:
    from spamd.senders.inquiry import Verifier

log = logging.getLogger(__name__)
T = TypeVar("T")
SMALL_MESSAGE = 1 << 20
LIVE_CLIENT_SECONDS = 80.0  # a sender may be waiting behind the MTA, and Postfix then gives up on us at 100


class Dismissal(enum.Enum):
    """Why we end a connection. Each is temporary, and the value is fit to show to the client."""

    STRANGER = "Your address is not in the networks setting"
    CROWDED = "Too many connections"
    SILENT = "Timed out"
    STOPPING = "Shutting down"
    FAULT = "Internal error"


async def edit_headers(edit: Callable[[bytes, Edits], T], raw: bytes, edits: Edits) -> T:
    """A large message may be all headers, so it is searched in a thread while other mail goes on."""
    return edit(raw, edits) if len(raw) <= SMALL_MESSAGE else await asyncio.to_thread(edit, raw, edits)


def _verifier(settings: Settings) -> "Verifier | None":
    """Its libraries are imported only where it is on."""
    if not settings.dns.resolvers:
        return None
    from spamd.senders.inquiry import Verifier

    return Verifier(settings.dns, settings.domains)


class Gate:
    """One per worker process, shared by all its doors."""

    def __init__(self, settings: Settings) -> None:
        self.limits = settings.limits
        self.connections = 0
        self.buffered = 0
        self._networks = [ipaddress.ip_network(network, strict=False) for network in settings.networks]
        self._allows = functools.lru_cache(maxsize=256)(self._in_networks)
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="service")
        self.verifier = _verifier(settings)

    def admit(self, host: str | None) -> Dismissal | None:
        """Count a connection in, or say why not. A Unix socket has no host: its permissions decide."""
        if host is not None and not self._allows(host):
            return Dismissal.STRANGER
        if self.connections >= self.limits.connections:
            return Dismissal.CROWDED
        self.connections += 1
        return None

    def leave(self) -> None:
        self.connections -= 1

    def has_room(self, held: int, more: int) -> bool:
        """Whether a client that holds `held` bytes may hold `more`.

        Nobody waits for room, so nobody can deadlock. A lone message always fits, and large
        messages leave an eighth of the budget to ordinary mail.
        """
        budget = self.limits.buffered
        if held + more > SMALL_MESSAGE:
            budget -= budget // 8
        return self.buffered + more <= budget or self.buffered - held < budget // 64

    async def run(self, call: Callable[..., T], *arguments: object) -> T:
        """Make a blocking service call in a thread. Once begun it ends, even if nobody waits any more."""
        try:
            async with asyncio.timeout(self.limits.relay_seconds or LIVE_CLIENT_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._threads, call, *arguments)
        except TimeoutError:
            log.warning("gave up waiting for the database")
            raise TemporaryFailure("The database is taking too long") from None

    def _in_networks(self, host: str) -> bool:
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self._networks)
