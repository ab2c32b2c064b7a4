"""A scripted SMTP or LMTP server that stands where the MTA's re-injection port would."""

import asyncio
import contextlib
from dataclasses import dataclass, field

EXTENSIONS = (
    "PIPELINING",
    "SIZE",
    "8BITMIME",
    "SMTPUTF8",
    "DSN",
    "XFORWARD NAME ADDR PORT PROTO HELO IDENT SOURCE",
)
STALL, HANG_UP = "stall", "hang up"


@dataclass
class Received:
    mail: bytes = b""
    rcpts: list[bytes] = field(default_factory=list)
    xforward: list[bytes] = field(default_factory=list)
    wire: bytes = b""  # as it came after DATA, without the final dot's line

    @property
    def content(self):
        return (b"\r\n" + self.wire).replace(b"\r\n.", b"\r\n")[2:]


class NextHop:
    """Use as `async with NextHop() as hop`. The steps are "greeting", a command's verb, "content" and "."."""

    def __init__(self, lmtp=False, extensions=EXTENSIONS, path=None, tls=None):
        self.lmtp, self.extensions, self.path, self.tls = lmtp, extensions, path, tls
        self.messages = []  # those that were accepted
        self.commands = []
        self.dots = 0
        self.connections = 0
        self.stalled = asyncio.Event()
        self.resume = asyncio.Event()
        self._script = []
        self._sessions = {}

    async def __aenter__(self):
        if self.path:
            self._server = await asyncio.start_unix_server(self._serve, self.path, limit=1 << 28)
            place = str(self.path)
        else:
            self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=1 << 28)
            self.port = self._server.sockets[0].getsockname()[1]
            place = f"127.0.0.1:{self.port}"
        self.url = f"{'lmtp' if self.lmtp else 'smtp'}://{place}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self.drop_connections()

    def at(self, step, action, times=None, containing=b""):
        """At this step send the reply `action` instead, or STALL until `resume` is set, or HANG_UP."""
        self._script.append({"step": step, "action": action, "times": times, "containing": containing})

    def behave(self):
        self._script.clear()

    async def drop_connections(self, last_words=b""):
        sessions = dict(self._sessions)
        for task, writer in sessions.items():
            if last_words:
                writer.write(last_words)
            task.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    async def _serve(self, reader, writer):
        self.connections += 1
        self._sessions[asyncio.current_task()] = writer
        try:
            with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                await self._converse(reader, writer)
        finally:
            del self._sessions[asyncio.current_task()]
            writer.close()

    async def _answer(self, writer, step, usual, line=b""):
        """True if the answer was a success."""
        for rule in self._script:
            if rule["step"] == step and rule["times"] != 0 and rule["containing"] in line:
                rule["times"] = rule["times"] and rule["times"] - 1
                if rule["action"] == HANG_UP:
                    raise ConnectionResetError
                if rule["action"] == STALL:
                    self.stalled.set()
                    await self.resume.wait()
                else:
                    usual = rule["action"]
                break
        if usual:
            writer.write(usual.encode("latin-1") + b"\r\n")
        if usual.startswith("421"):
            raise ConnectionResetError
        return usual[:1] in ("", "2", "3")

    async def _converse(self, reader, writer):
        await self._answer(writer, "greeting", "220 next-hop.example.com")
        message = Received()
        while line := (await reader.readline()).removesuffix(b"\r\n"):
            self.commands.append(line)
            verb = line.split()[0].decode("latin-1").upper()
            if verb in ("EHLO", "LHLO"):
                offers = ["next-hop.example.com", *self.extensions, *(["STARTTLS"] if self.tls else [])]
                await self._answer(writer, "EHLO", "".join(f"250-{x}\r\n" for x in offers) + "250 HELP")
            elif verb == "STARTTLS":
                await self._answer(writer, verb, "220 Go on")
                await writer.start_tls(self.tls)
            elif verb == "DATA" and message.rcpts:
                if await self._answer(writer, verb, "354 Go on"):
                    await self._take(reader, writer, message)
                    message = Received()
            elif (verb == "MAIL" and message.mail) or (verb == "RCPT" and not message.mail) or verb == "DATA":
                writer.write(b"503 5.5.1 Out of order\r\n")
            elif await self._answer(writer, verb, "250 Ok", line):
                if verb == "MAIL":
                    message.mail = line
                elif verb in ("RCPT", "XFORWARD"):
                    (message.rcpts if verb == "RCPT" else message.xforward).append(line)

    async def _take(self, reader, writer, message):
        await self._answer(writer, "content", "")
        wire = bytearray()
        while not (wire == b".\r\n" or wire.endswith(b"\r\n.\r\n")):
            wire += await reader.readuntil(b".\r\n")
        message.wire = bytes(wire[:-3])
        self.dots += 1
        queued = f"250 2.0.0 Queued as {self.dots}"
        if self.lmtp:
            message.rcpts = [rcpt for rcpt in message.rcpts if await self._answer(writer, ".", queued, rcpt)]
        elif not await self._answer(writer, ".", queued):
            return
        if message.rcpts:
            self.messages.append(message)
