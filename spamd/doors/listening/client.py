"""A connection that came in through a door."""

import asyncio
from collections.abc import Callable

from spamd.doors.listening.gate import Gate
from spamd.doors.listening.spool import Spool
from spamd.doors.listening.stream import Stream

MIN_BYTES_PER_SECOND = 500  # as Postfix's smtpd_min_data_rate
NEWCOMER_SECONDS = 1.0  # a client that connected just before a stop still gets to begin


class Client(Stream):
    """A door sets `busy` while a transaction is open, which a stop then waits for."""

    def __init__(self, gate: Gate, arrived: Callable[["Client"], None]) -> None:
        super().__init__()
        self.spool = Spool(gate)
        self.busy = False
        self.leave_by: float | None = None
        self._patience = gate.limits.client_seconds
        self._arrived = arrived
        self._since = self.active_at = self.loop.time()

    @property
    def host(self) -> str | None:
        peer = self.transport.get_extra_info("peername")
        return peer[0] if isinstance(peer, tuple) else None

    def expect(self) -> None:
        """Start the clock for the next command or message."""
        self.active_at = self.loop.time()
        self.deadline = self.active_at + self._patience

    def credit(self, size: int) -> None:
        """Extend the deadline for `size` bytes. A client below the minimum rate still times out."""
        self.active_at = self.loop.time()
        self.deadline = min(self.deadline + size / MIN_BYTES_PER_SECOND, self.active_at + self._patience)

    def dismiss(self, seconds: float) -> None:
        """From now on waiting times out: at once between transactions, else within `seconds`."""
        self.leave_by = self.loop.time() + seconds
        self._wake()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._arrived(self)

    def _wait(self) -> asyncio.Future[None]:
        if self.leave_by is not None:
            self.deadline = min(self.deadline, self.leave_by if self.busy else self._since + NEWCOMER_SECONDS)
        return super()._wait()
