"""The SMTP and LMTP dialogue with the MTA. The only file that knows aiosmtpd.

aiosmtpd answers HELO, RSET, NOOP, HELP and EXPN, and keeps the session. Reading from the client and the
commands that carry mail are ours, because its own decode addresses, refuse DSN parameters and long lines,
and are cancelled on a disconnect.
"""

import asyncio
import functools
import logging
import re
import ssl
from collections.abc import Callable, Mapping

from aiosmtpd.smtp import SMTP, Envelope, Session, syntax

from spamd.doors.listening.answers import OVERFLOWS, answer_to_failure
from spamd.doors.listening.client import Client
from spamd.doors.listening.door import log_fault
from spamd.doors.listening.spool import Overflow
from spamd.doors.listening.stream import LineTooLong
from spamd.doors.smtp import reply as replies
from spamd.doors.smtp.arguments import XFORWARD_NAMES, Path, parse_path, parse_recipient, parse_xforward
from spamd.doors.smtp.dots import SLICE, Unstuffer
from spamd.doors.smtp.proxy import Proxy
from spamd.doors.smtp.reply import Reply, reply
from spamd.doors.smtp.transaction import Transaction

log = logging.getLogger(__name__)
logging.getLogger("mail.log").setLevel(logging.WARNING)  # aiosmtpd's
MAX_COMMAND = 4096  # RFC 5321's 512, with room for DSN, AUTH= and UTF-8
MAX_ERRORS = 20  # malformed commands since the last message, as Postfix's smtpd_hard_error_limit
MAX_HELD_REPLIES = 64
BEFORE_TLS = frozenset({"EHLO", "LHLO", "NOOP", "QUIT", "STARTTLS"})  # RFC 3207 4
VERBS = ("MAIL", "RCPT", "DATA", "RSET", "NOOP", "QUIT", "HELP", "VRFY", "EXPN", "STARTTLS", "XFORWARD")

_COMMAND = re.compile(r"([A-Za-z]++)(?: ++([^\x00-\x1f\x7f]*+))?\r?\n")
_GO_AHEAD = reply(354, "End data with <CR><LF>.<CR><LF>")
_BYE = reply(221, "2.0.0 Bye")
_NEED_MAIL = reply(503, "5.5.1 Need MAIL command")
_NEED_RCPT = reply(503, "5.5.1 No valid recipients")
# RFC 3207 has 530 here, but an MTA that lacks our TLS settings would then bounce all its mail.
_NEED_TLS = reply(451, "4.7.0 Must issue a STARTTLS command first")


class Hooks:
    """aiosmtpd's handler. Both commands end an open transaction (RFC 5321 4.1.4)."""

    async def handle_HELO(self, server: "Server", session: Session, envelope: Envelope, name: str) -> str:
        server.end_transaction()
        session.host_name = name
        return f"250 {server.hostname}"

    async def handle_RSET(self, server: "Server", session: Session, envelope: Envelope) -> str:
        server.end_transaction()
        return "250 OK"


class Server(SMTP):
    """Talks to one client at a time. Replies to pipelined commands go out together (RFC 2920 3.2)."""

    session: Session
    smtp_AUTH = None  # type: ignore[assignment]  # keeps it out of HELP

    def __init__(self, proxy: Proxy, begin: Callable[[Path, Mapping[str, str]], Transaction]) -> None:
        super().__init__(Hooks(), hostname=proxy.hostname, loop=asyncio.get_running_loop())
        self.tls = proxy.tls
        self._proxy = proxy
        self._begin_transaction = begin
        self._size_limit = proxy.size_limit
        self._commands = {verb: getattr(self, f"smtp_{verb}") for verb in VERBS}
        self._commands |= (
            {"LHLO": self.smtp_EHLO} if proxy.lmtp else {"EHLO": self.smtp_EHLO, "HELO": self.smtp_HELO}
        )
        self._transaction: Transaction | None = None
        self._xforward: dict[str, str] = {}
        self._held: list[bytes] = []

    async def converse(self, client: Client) -> None:
        """However it ends, the next client finds no session, transaction or reply of this one."""
        self.session = Session(client.loop)
        self._client, self._errors, self._open = client, 0, True
        self._held.append(f"220 {self.hostname} {'LMTP' if self._proxy.lmtp else 'ESMTP'} spamd\r\n".encode())
        try:
            while self._open:
                client.expect()
                if client.congested or len(self._held) >= MAX_HELD_REPLIES:
                    self._flush()
                    await client.drain()
                try:
                    while not client.buffer or not (line := client.take_line(MAX_COMMAND)):
                        self._flush()
                        await client.more()
                except LineTooLong:
                    self._complain(500, "5.5.2 Command line too long")
                    continue
                verb, argument = _parse_command(line)
                is_allowed = not self.tls or client.encrypted or verb in BEFORE_TLS
                if is_allowed and (command := self._commands.get(verb)):
                    await command(argument)
                else:
                    self._decline(verb)
        finally:
            self.end_transaction()
            self._flush()
            del self._client

    async def push(self, status: str | bytes) -> None:
        self._held.append((status.encode("latin-1") if isinstance(status, str) else status) + b"\r\n")

    @syntax("EHLO hostname")
    async def smtp_EHLO(self, hostname: str) -> None:
        if not hostname:
            return self._complain(501, "5.5.4 Syntax: EHLO hostname")
        self.end_transaction()
        self.session.host_name = hostname
        starttls = bool(self.tls and not self._client.encrypted)
        return self._say(_offers(self.hostname, self._size_limit, starttls))

    @syntax("STARTTLS", when="tls")
    async def smtp_STARTTLS(self, arg: str) -> None:
        if not self.tls or self._client.encrypted or arg:
            return self._complain(502, "5.5.1 STARTTLS is not available")
        self._say(reply(220, "2.0.0 Ready to start TLS"))
        self._flush()
        self.end_transaction()
        self.session = Session(self._client.loop)  # RFC 3207 4.2
        try:
            await self._client.start_tls(self.tls)
        except ssl.SSLError as error:
            log.warning("TLS with %s failed: %s", self._client.host or "a local client", error.reason)
            self._open = False
        return None

    @syntax("XFORWARD attribute=value ...")
    async def smtp_XFORWARD(self, arg: str) -> None:
        if self._transaction:
            return self._complain(503, "5.5.1 Mail transaction in progress")
        if not (attributes := parse_xforward(arg)):
            return self._complain(501, "5.5.4 Syntax: XFORWARD attribute=value ...")
        self._xforward |= attributes
        return self._say(replies.OK)

    @syntax("MAIL FROM:<address> [parameters]")
    async def smtp_MAIL(self, arg: str | None) -> None:
        if not self.session.host_name:
            return self._complain(503, f"5.5.1 Send {'LHLO' if self._proxy.lmtp else 'EHLO'} first")
        if self._transaction:
            return self._complain(503, "5.5.1 Nested MAIL command")
        sender = parse_path("FROM", arg or "")
        size = (sender and sender.value("SIZE")) or "0"
        if not sender or not size.isdecimal() or len(size) > 20:  # RFC 1870 3
            return self._complain(501, "5.5.4 Syntax: MAIL FROM:<address> [parameters]")
        if overflow := self._client.spool.foresee(int(size)):
            return self._say(replies.prose(OVERFLOWS[overflow]))
        self._transaction = self._begin_transaction(sender, self._xforward)
        self._client.busy = True
        return self._say(replies.SENDER_OK)

    @syntax("RCPT TO:<address> [parameters]")
    async def smtp_RCPT(self, arg: str | None) -> None:
        if not self._transaction:
            return self._say(_NEED_MAIL)
        recipient = parse_recipient(arg or "")
        if not recipient or not recipient.given:
            return self._complain(501, "5.5.4 Syntax: RCPT TO:<address> [parameters]")
        if not self._client.spool.charge(len(arg or "")):
            return self._say(replies.prose(OVERFLOWS[Overflow.NO_ROOM]))
        return self._say(await self._transaction.add(recipient))

    @syntax("DATA")
    async def smtp_DATA(self, arg: str) -> None:
        transaction, spool = self._transaction, self._client.spool
        if not transaction or not transaction.recipients:
            return self._say(_NEED_RCPT)
        if arg:
            return self._complain(501, "5.5.4 Syntax: DATA")
        self._say(_GO_AHEAD)
        self._flush()
        await self._receive()
        owed = len(transaction.recipients) if self._proxy.lmtp else 1  # RFC 2033 4.2
        if spool.overflow:
            self._held += [replies.prose(OVERFLOWS[spool.overflow]).wire] * owed
        else:
            try:
                async for result in transaction.finish(spool.content()):
                    # At once: a crash between the next hop's 250 and ours makes a duplicate.
                    self._client.write(result.wire)
                    owed -= 1
            except Exception as error:
                log_fault(error)
                self._held += [replies.prose(answer_to_failure(error)).wire] * owed
        self._errors = 0
        return self.end_transaction()

    @syntax("VRFY address")
    async def smtp_VRFY(self, arg: str) -> None:
        self._say(reply(252, "2.0.0 Only the next hop knows"))

    @syntax("QUIT")
    async def smtp_QUIT(self, arg: str) -> None:
        self._say(_BYE)
        self._open = False

    async def _receive(self) -> None:
        client, unstuffer = self._client, Unstuffer()
        client.expect()
        while unstuffer.rest is None:
            if client.buffer:
                await asyncio.sleep(0)  # other mail has its turn between slices
            chunk = await client.read_some(SLICE)
            client.credit(len(chunk))
            client.spool.add(unstuffer.feed(chunk))
        if unstuffer.rest:
            client.unread(unstuffer.rest)

    def _decline(self, verb: str) -> None:
        if verb in self._commands:
            self._say(_NEED_TLS)
        else:
            self._complain(500, "5.5.1 Command not recognized" if verb else "5.5.2 Bad syntax")

    def end_transaction(self) -> None:
        if self._transaction:
            self._transaction.close()
            self._transaction = None
            self._client.spool.clear()
            self._client.busy = False
        self._xforward = {}

    def _say(self, answer: Reply) -> None:
        self._held.append(answer.wire)

    def _complain(self, code: int, text: str) -> None:
        self._errors += 1
        self._open = self._errors < MAX_ERRORS
        self._say(reply(code, text) if self._open else reply(421, "4.7.0 Too many errors"))

    def _flush(self) -> None:
        if self._held:
            self._client.write(b"".join(self._held))
            self._held.clear()


@functools.lru_cache(256)  # but for MAIL, most lines come again and again
def _parse_command(line: bytes) -> tuple[str, str]:
    """No control character gets past here, so none can start a command at the next hop."""
    match = _COMMAND.fullmatch(line.decode("latin-1"))
    return (match[1].upper(), (match[2] or "").rstrip(" ")) if match else ("", "")


@functools.cache
def _offers(hostname: str, size: int, starttls: bool) -> Reply:
    offers = ["PIPELINING", f"SIZE {size}", "8BITMIME", "SMTPUTF8", "DSN", "ENHANCEDSTATUSCODES"]
    return reply(250, hostname, *offers, "XFORWARD " + " ".join(XFORWARD_NAMES), *["STARTTLS"] * starttls)
