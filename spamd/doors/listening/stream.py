"""A connection that one coroutine reads and writes, under a deadline that is free to move."""

import asyncio
import math
import ssl
from typing import cast

READ_AHEAD = 1 << 16


class LineTooLong(Exception):
    pass


class Stream(asyncio.Protocol):
    """Waiting raises TimeoutError past `deadline`, and ConnectionError once the other side is gone.

    asyncio's own streams need a timer per wait, which costs more than an SMTP command does.
    Here one timer serves until it fires.
    """

    transport: asyncio.Transport

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.deadline = 0.0  # on the loop's clock
        self.buffer = bytearray()
        self.ended = False  # nothing more will arrive
        self.encrypted = False
        self.congested = False  # the other side has yet to take what we wrote
        self._lost = False
        self._paused = False
        self._skipping = False
        self._waiter: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    def allow(self, seconds: float) -> None:
        self.deadline = self.loop.time() + seconds

    def take_line(self, limit: int) -> bytes | None:
        """The next line with its LF, if it is here. One that is too long is skipped, and then raises."""
        buffer = self.buffer
        if not (end := buffer.find(b"\n") + 1):
            if len(buffer) > limit:
                buffer.clear()
                self._skipping = True
            return None
        line = bytes(buffer[:end])
        del buffer[:end]
        if self._skipping or end > limit:
            self._skipping = False
            raise LineTooLong
        return line

    async def read_line(self, limit: int) -> bytes:
        while not (line := self.take_line(limit)):
            await self.more()
        return line

    async def read_some(self, limit: int = 1 << 20) -> bytes:
        """At least one byte, and at most `limit`."""
        while not self.buffer:
            await self.more()
        chunk = bytes(self.buffer if len(self.buffer) <= limit else self.buffer[:limit])
        del self.buffer[:limit]
        return chunk

    def unread(self, data: bytes) -> None:
        self.buffer[:0] = data

    def write(self, data: bytes | memoryview) -> None:
        if not self.transport.is_closing():
            self.transport.write(data)

    async def drain(self) -> None:
        """Wait until the other side has room, and let other connections have a turn."""
        await asyncio.sleep(0)
        while self.congested and not self._lost:
            await self._wait()
        if self._lost:
            raise ConnectionResetError("the connection was closed")

    async def start_tls(self, context: ssl.SSLContext, server_name: str | None = None) -> None:
        """Without `server_name` we are the server."""
        self.buffer.clear()  # RFC 3207 4.2: nothing that came in the clear may count
        self.encrypted = True
        self._paused = self._skipping = False
        transport = await self.loop.start_tls(
            self.transport,
            self,
            context,
            server_side=server_name is None,
            server_hostname=server_name,
            ssl_handshake_timeout=max(self.deadline - self.loop.time(), 0.001),
        )
        if transport is None:
            raise ConnectionResetError("the connection was closed")
        self.transport = transport

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.congested:
            self.transport.abort()
        else:
            self.transport.close()

    def more(self) -> asyncio.Future[None]:
        """Await it when the buffer does not hold enough, and then look again."""
        if self.ended:
            raise ConnectionResetError("the connection was closed")
        if self._paused:
            self._paused = False
            self.transport.resume_reading()
        return self._wait()

    def _wait(self) -> asyncio.Future[None]:
        """Resolves when anything happens, so callers check again in a loop."""
        if self.deadline < self._timer_due:
            self._set_timer()
        self._waiter = waiter = self.loop.create_future()
        return waiter

    def _set_timer(self) -> None:
        if self.deadline <= self.loop.time():
            raise TimeoutError("timed out")
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_due = self.loop.call_at(self.deadline, self._ring), self.deadline

    def _ring(self) -> None:
        self._timer, self._timer_due = None, math.inf
        self._wake()

    def _wake(self) -> None:
        if (waiter := self._waiter) is not None and not waiter.done():
            waiter.set_result(None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(0)  # so that `congested` covers every unsent byte

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        if len(self.buffer) > READ_AHEAD and not self._paused:
            self._paused = True
            self.transport.pause_reading()
        self._wake()

    def eof_received(self) -> bool:
        self.ended = True
        self._wake()
        return not self.encrypted  # a client that has said all may still wait for the answer

    def connection_lost(self, error: Exception | None) -> None:
        self.ended = self._lost = True
        self._wake()

    def pause_writing(self) -> None:
        self.congested = True

    def resume_writing(self) -> None:
        self.congested = False
        self._wake()
