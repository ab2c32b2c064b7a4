"""The doors on loopback, around a service whose verdicts and failures a test decides."""

import asyncio
import contextlib
import secrets
import socket
from dataclasses import dataclass
from types import SimpleNamespace

import msgspec

from spamd.config.settings import Settings
from spamd.doors.listening.gate import Gate
from spamd.doors.smtp.door import SmtpDoor
from spamd.mail.edits.writing import Edits
from spamd.service.scan.reading import Reader
from spamd.service.service import Scan
from spamd.service.users.names import Users
from spamd.service.users.readers import Readers
from spamd.service.users.recipients import ANYONE

LUNCH = b"From: sales@example.org\r\nSubject: Lunch\r\n\r\nNoon at the canteen?\r\n"
SENDER, USER, OTHER = "sales@example.org", "info@example.com", "support@example.com"


class ScriptedService:
    def __init__(self, settings):
        self.settings, self.tags_to_remove = settings, settings.tags
        self.read = Reader(settings)
        self.envelopes, self.outcomes, self.reports, self.outbound = [], [], [], []
        self.batches = []  # how many messages were scanned together
        self.spam_for = set()  # recipients who get the verdict spam
        self.readers = Readers(settings, Users(settings.aliases), list)
        self.refuse = False
        self.on_report = lambda: None
        self.receipt = SimpleNamespace(text="Learned as spam", acknowledgement=None)

    def scan_all(self, batch):
        self.batches.append(len(batch))
        self.envelopes += [incoming.envelope for incoming in batch]
        return [list(self._scans(incoming.envelope.recipients)) for incoming in batch]

    def _scans(self, recipients):
        for spam in (False, True):
            if own := {at: ANYONE for at, x in enumerate(recipients) if (x in self.spam_for) == spam}:
                mail_id = secrets.token_hex(16)
                edits = Edits(add=(("X-Spam-Id", mail_id),), strip=True, tag="[SPAM] " if spam else "")
                yield Scan(mail_id, None, edits, spam and self.refuse, recipients=own)

    def remember(self, scan, outcome, queued_as=""):
        self.outcomes.append(outcome)

    def is_feedback(self, recipient, envelope, raw=None):
        if not envelope.trusted:
            return recipient.startswith("spam+key@")
        ours = envelope.sender.endswith("@example.com") or b"Resent-From:" in (raw or b"")
        return ours and recipient == "spam@example.com"

    def report(self, raw, envelope):
        self.on_report()
        self.reports.append((raw, envelope))
        return self.receipt

    def sent(self, raw, envelope):
        self.outbound.append(envelope)


def raising(error):
    def fail():
        raise error

    return fail


def without_id(content):
    """What the scripted service's ham edit leaves of a message."""
    first, _, rest = content.partition(b"\n")
    assert first.startswith(b"X-Spam-Id: ")
    return rest


def on_the_wire(content):
    return (b"\r\n" + content).replace(b"\r\n.", b"\r\n..")[2:] + b".\r\n"


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


class Mta:
    """The client's side of a dialogue. A reply is returned as its text, and "" means a hang-up."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def hear(self):
        text = ""
        async with asyncio.timeout(60):
            with contextlib.suppress(ConnectionError):
                while line := (await self.reader.readline()).decode("latin-1"):
                    text += line
                    if line[3] == " ":
                        break
        return text.removesuffix("\r\n")

    async def say(self, line):
        self.writer.write(line.encode() + b"\r\n" if isinstance(line, str) else line)
        return await self.hear()

    async def begin(self, sender=SENDER, recipients=(USER,)):
        """Goes as far as 354, and returns that or the first refusal."""
        for line in (f"MAIL FROM:<{sender}>", *(f"RCPT TO:<{one}>" for one in recipients), "DATA"):
            answer = await self.say(line)
            if not answer.startswith(("2", "3")):
                await self.say("RSET")
                break
        return answer

    async def send(self, content=LUNCH, sender=SENDER, recipients=(USER,)):
        answer = await self.begin(sender, recipients)
        return await self.say(on_the_wire(content)) if answer.startswith("354") else answer


@dataclass
class Listening:
    door: SmtpDoor
    address: tuple | str
    hello: str
    clients: list

    async def dial(self):
        if isinstance(self.address, str):
            mta = Mta(*await asyncio.open_unix_connection(self.address))
        else:
            mta = Mta(*await asyncio.open_connection(*self.address))
        self.clients.append(mta)
        return mta

    async def connect(self):
        mta = await self.dial()
        assert (await mta.hear()).startswith("220 ")
        assert (await mta.say(f"{self.hello} mx.example.com")).startswith("250")
        return mta

    async def send(self, *arguments, **options):
        return await (await self.connect()).send(*arguments, **options)


class Proxy(SimpleNamespace):
    @contextlib.contextmanager
    def impatient(self, when=True, seconds=0.1):
        """Shortens the deadline only for a step that is meant to miss it."""
        limits = self.gate.limits
        if when:
            self.gate.limits = msgspec.structs.replace(limits, relay_seconds=seconds)
        yield
        self.gate.limits = limits


@contextlib.asynccontextmanager
async def open_proxy(relay, sockets=None, **given):
    sockets = {role: socket.create_server(("127.0.0.1", 0)) for role in ("inbound", "outbound")} | (
        sockets or {}
    )
    addresses = {role: sock.getsockname() for role, sock in sockets.items()}
    for role, address in addresses.items():
        listen = address if isinstance(address, str) else f"127.0.0.1:{address[1]}"
        given[role] = {"listen": listen, "relay": relay, **given.get(role, {})}
    settings = msgspec.convert(given, Settings)
    proxy = Proxy(service=ScriptedService(settings), gate=Gate(settings))
    for role, sock in sockets.items():
        door = SmtpDoor(getattr(settings, role), proxy.service, proxy.gate)
        await door.start(sock)
        hello = "LHLO" if given[role].get("protocol") == "lmtp" else "EHLO"
        setattr(proxy, role, Listening(door, addresses[role], hello, []))
    try:
        yield proxy
    finally:
        for side in (proxy.inbound, proxy.outbound):
            for mta in side.clients:
                mta.writer.transport.abort()
        await asyncio.gather(proxy.inbound.door.stop(), proxy.outbound.door.stop())
