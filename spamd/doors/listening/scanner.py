"""Gathers the messages that reach a door at about the same time, and has them scanned together."""

import asyncio
import logging
from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from spamd.doors.listening.client import Client
from spamd.doors.listening.opening import Opening
from spamd.failures import describe_fault
from spamd.service.service import Incoming, Scan, Service

if TYPE_CHECKING:
    from spamd.senders.inquiry import Inquiry, Verifier

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 0.003
STALLED_SECONDS = 0.05  # a client that has been silent for so long is not waited for
MOST_TOGETHER = 16


class Scanner:
    """Small messages that are scanned together cost less, as their code stays in the caches.

    A message waits only while another client is about to bring one, so a quiet site sees no delay.
    """

    def __init__(self, service: Service, clients: Collection[Client], verifier: "Verifier | None") -> None:
        self._service = service
        self._clients = clients
        self._verifier = verifier
        self._read, self._opening = service.read, Opening(service.read)
        self._waiting: list[Incoming] = []
        self._answers: list[asyncio.Future[list[Scan]]] = []
        self._timer: asyncio.TimerHandle | None = None

    def inquire(self, address: str, helo: str, sender: str) -> "Inquiry | None":
        """Starts the lookups that need no content. `address` and `helo` are those of the MTA's client."""
        return self._verifier.begin(address, helo, sender) if self._verifier else None

    async def scan(self, incoming: Incoming, inquiry: "Inquiry | None" = None) -> list[Scan]:
        """What is slow is done first, off the event loop, and holds up no other message."""
        incoming = await self._opening.done_for(incoming)
        return await self._in_batch(await self._checked(incoming, inquiry) if inquiry else incoming)

    async def _checked(self, incoming: Incoming, inquiry: "Inquiry") -> Incoming:
        try:
            [excerpt] = self._read.all([incoming.outline or incoming.raw])
            raw = incoming.raw if incoming.is_whole else None
            excerpt = await inquiry.finish(raw, excerpt, incoming.envelope.recipients)
        except Exception as error:
            log.error("the message is scored without checks of its sender: %s", describe_fault(error))
            return incoming
        return replace(incoming, excerpt=excerpt)

    def _in_batch(self, incoming: Incoming) -> asyncio.Future[list[Scan]]:
        loop = asyncio.get_running_loop()
        self._waiting.append(incoming)
        self._answers.append(answer := loop.create_future())
        recently = loop.time() - STALLED_SECONDS
        expected = len([client for client in self._clients if client.busy and client.active_at > recently])
        if len(self._waiting) >= min(MOST_TOGETHER, expected):
            self._scan_waiting()
        elif self._timer is None:
            self._timer = loop.call_later(PATIENCE_SECONDS, self._scan_waiting)
        return answer

    def _scan_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, answers = self._waiting, self._answers
        self._waiting, self._answers, self._timer = [], [], None
        try:
            results = self._service.scan_all(waiting)
        except Exception as error:  # from a timer it would reach nobody, and the clients would wait for ever
            for answer in answers:
                answer.set_exception(error)
        else:
            for answer, scans in zip(answers, results, strict=True):
                answer.set_result(scans)
