"""One connection to an SMTP or LMTP next hop, and how commands are worded for it."""

import asyncio
import ssl
from collections.abc import Mapping, Sequence

from spamd.config.addresses import Endpoint
from spamd.doors.listening.stream import Stream
from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.loops import Name
from spamd.doors.smtp.reply import NextHopFailure, Reply, read_replies

MAX_COMMAND = 510  # RFC 5321 4.5.3.1.4, less the CRLF

# The extension that each parameter belongs to. Others are passed on for the next hop to judge.
_EXTENSION = {
    "SIZE": "SIZE",
    "BODY": "8BITMIME",
    "SMTPUTF8": "SMTPUTF8",
    "RET": "DSN",
    "ENVID": "DSN",
    "NOTIFY": "DSN",
    "ORCPT": "DSN",
}


class Link(Stream):
    def __init__(self) -> None:
        super().__init__()
        self.extensions: dict[str, list[str]] = {}
        self.opened = self.idle_since = self.loop.time()
        self._unknown: frozenset[str] = frozenset()  # parameters that it does not understand

    async def greet(self, name: Name, lmtp: bool, tls: ssl.SSLContext | None, host: str) -> None:
        """A refusal at this stage is about us and not about the mail, so it is never passed on."""
        [greeting] = await read_replies(self)
        if greeting.code != 220:
            raise NextHopFailure(f"it greeted with {greeting.code}")
        if name.site.encode() in greeting.wire:
            raise NextHopFailure("mail loop: the relay setting points back at spamd")
        await self._hello(name, lmtp)
        if tls:
            if "STARTTLS" not in self.extensions or (await self.ask(["STARTTLS"]))[0].code != 220:
                raise NextHopFailure("it does not offer STARTTLS, which relay_tls requires")
            await self.start_tls(tls, host)
            await self._hello(name, lmtp)

    async def ask(self, commands: Sequence[str]) -> list[Reply]:
        """A reply for each command. They go in one write where RFC 2920 allows it."""
        if self.buffer:  # such as the 421 of an idle timeout; nothing may be taken for a later answer
            raise ConnectionResetError("it spoke out of turn")
        if len(commands) > 1 and "PIPELINING" not in self.extensions:
            return [(await self.ask([command]))[0] for command in commands]
        self.write(("\r\n".join(commands) + "\r\n").encode("latin-1"))
        replies = await read_replies(self, len(commands))
        if replies[-1].code == 421:
            raise ConnectionResetError("it closed the connection with 421")
        return replies

    def command(self, verb: str, path: Path) -> str:
        """MAIL or RCPT, without the parameters of extensions that the next hop lacks."""
        line = f"{verb}:<{path.given}>"
        for parameter in path.parameters:
            if parameter.partition("=")[0].upper() not in self._unknown:
                line += " " + parameter
        return line

    def xforward(self, attributes: Mapping[str, str]) -> list[str]:
        lines: list[str] = []
        for name in self.extensions.get("XFORWARD", ()):
            if name in attributes:
                attribute = f" {name}={attributes[name]}"
                if not lines or len(lines[-1]) + len(attribute) > MAX_COMMAND:
                    lines.append("XFORWARD")
                lines[-1] += attribute
        return lines

    def give_up_auth(self) -> bool:
        """Postfix takes AUTH= without announcing it, so it is left out only after a refusal."""
        if "AUTH" in self.extensions or "AUTH" in self._unknown:
            return False
        self._unknown |= {"AUTH"}
        return True

    def quit(self) -> None:
        self.write(b"QUIT\r\n")
        self.close()

    async def _hello(self, name: Name, lmtp: bool) -> None:
        [answer] = await self.ask([f"{'LHLO' if lmtp else 'EHLO'} {name.host}"])
        if answer.code >= 500 and not lmtp:  # RFC 5321 3.2
            [answer] = await self.ask([f"HELO {name.host}"])
        if not answer.ok:
            raise NextHopFailure(f"it answered our hello with {answer.code}")
        offers = (line.decode("latin-1").upper().split() for line in answer.lines[1:])
        self.extensions = {words[0]: words[1:] for words in offers if words}
        self._unknown = frozenset(key for key, needs in _EXTENSION.items() if needs not in self.extensions)


async def connect(endpoint: Endpoint, deadline: float) -> Link:
    loop = asyncio.get_running_loop()
    async with asyncio.timeout_at(deadline):
        if endpoint.path:
            _, link = await loop.create_unix_connection(Link, endpoint.path)
        else:
            _, link = await loop.create_connection(Link, endpoint.host, endpoint.port)
    link.deadline = deadline
    return link
