"""Connections to one next hop, kept for a moment so that any client's next message can use them."""

import asyncio
import ssl

from spamd.config.addresses import Endpoint
from spamd.doors.smtp.link import Link, connect
from spamd.doors.smtp.loops import Name

IDLE_SECONDS = 2.0  # each idle connection ties up one of the MTA's processes
REUSE_SECONDS = 300.0  # so that the MTA's new settings take effect


class Pool:
    def __init__(self, endpoint: Endpoint, name: Name, lmtp: bool, tls: ssl.SSLContext | None) -> None:
        self.endpoint = endpoint
        self.lmtp = lmtp
        self._name = name
        self._tls = tls
        self._idle: list[Link] = []  # the longest idle first
        self._sweeper: asyncio.TimerHandle | None = None

    def take(self) -> Link | None:
        return self._idle.pop() if self._idle else None

    async def open(self, deadline: float) -> Link:
        link = await connect(self.endpoint, deadline)
        try:
            await link.greet(self._name, self.lmtp, self._tls, self.endpoint.host or "localhost")
        except BaseException:
            link.close()
            raise
        return link

    def keep(self, link: Link) -> None:
        """Only for a link whose transaction has ended, so that it carries no state over."""
        link.idle_since = link.loop.time()
        if link.idle_since - link.opened > REUSE_SECONDS:
            link.quit()
            return
        self._idle.append(link)
        if self._sweeper is None:
            self._sweeper = link.loop.call_later(IDLE_SECONDS, self._sweep)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().quit()

    def _sweep(self) -> None:
        loop = asyncio.get_running_loop()
        while self._idle and loop.time() - self._idle[0].idle_since >= IDLE_SECONDS:
            self._idle.pop(0).quit()
        self._sweeper = loop.call_later(IDLE_SECONDS / 2, self._sweep) if self._idle else None
