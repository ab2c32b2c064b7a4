"""A next hop that keeps nothing. Unlike Postfix's smtp-sink, it serves others while a large message comes."""

import asyncio
import contextlib
import multiprocessing
import socket
from collections.abc import Iterator

import uvloop


class Sink(asyncio.Protocol):
    """It counts on spamd and smtplib, which send whole commands and wait for the answer to the dot."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.write = transport.write
        self.tail: bytes | None = None  # the last bytes of the content, while that comes
        self.write(b"220 sink\r\n")

    def data_received(self, data: bytes) -> None:
        if self.tail is not None:
            self.tail = (self.tail + data[-5:])[-5:]
            if self.tail == b"\r\n.\r\n":
                self.tail = None
                self.write(b"250 Ok\r\n")
            return
        for command in data.upper().splitlines():
            if command == b"DATA":
                self.tail = b"\r\n"
            self.write(REPLIES.get(command[:4], b"250 Ok\r\n"))


REPLIES = {b"EHLO": b"250-sink\r\n250 PIPELINING\r\n", b"DATA": b"354 Go on\r\n", b"QUIT": b"221 Bye\r\n"}


@contextlib.contextmanager
def smtp_sink() -> Iterator[str]:
    """Its URL, while it runs in a process of its own."""

    async def serve() -> None:
        server = await asyncio.get_running_loop().create_server(Sink, sock=sock, backlog=socket.SOMAXCONN)
        await server.serve_forever()

    with socket.create_server(("127.0.0.1", 0)) as sock:
        process = multiprocessing.get_context("fork").Process(target=lambda: uvloop.run(serve()), daemon=True)
        process.start()
        try:
            yield f"smtp://127.0.0.1:{sock.getsockname()[1]}"
        finally:
            process.kill()
            process.join()
