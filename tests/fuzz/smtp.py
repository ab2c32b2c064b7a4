"""Fuzzes the SMTP and LMTP server together with the relay client, with atheris.

    python -m tests.fuzz.smtp -max_total_time=600

An input is a byte of options, then what the MTA says, then each of the next hop's replies, with
0xFE between them. Both connections are in memory.
"""

import asyncio
import logging
import re
import sys
import tempfile
from pathlib import Path

import atheris
import msgspec

with atheris.instrument_imports(include=["spamd.doors.smtp", "spamd.doors.listening"]):
    from spamd.config.settings import Settings
    from spamd.doors.listening.client import Client
    from spamd.doors.listening.gate import Gate
    from spamd.doors.smtp import pool
    from spamd.doors.smtp.door import SmtpDoor
    from spamd.doors.smtp.link import Link
    from tests.doors.smtp.rig import ScriptedService

REPLIES = re.compile(rb"(?:[2-5]\d\d[ -][^\0\r\n]*\r\n)*")
COMMANDS = re.compile(rb"(?:(?:EHLO|LHLO|HELO|XFORWARD|MAIL|RCPT|DATA|QUIT)[^\0-\x1f]*\r\n)+")
DIALOGUE = (
    b"%b mx\r\nXFORWARD ADDR=192.0.2.1 PORT=1\r\nMAIL FROM:<a@example.com> SIZE=9 AUTH=<> SMTPUTF8\r\n"
    b'RCPT TO:<"b c"@example.com> NOTIFY=NEVER\r\nRCPT TO:<spam@example.com>\r\nRCPT TO:<spam+key@a>\r\n'
    b"DATA\r\nResent-From: a\r\nSubject: a\r\n\r\n..\n.\n\0.\r\n.\r\nRSET\r\nHELP MAIL\r\nVRFY a\r\nQUIT\r\n"
    b"\xfe220 a\r\n\xfe250-a\r\n250-XFORWARD ADDR\r\n250 DSN\r\n\xfe250 a\r\n\xfe250 a\r\n\xfe250 a\r\n"
    b"\xfe250 a\r\n\xfe354 a\r\n\xfe250 a\r\n\xfe250 a\r\n"
)


class ScriptedLink(Link):
    """Hears the next of `answers` whenever it waits, and a hang-up when there is none."""

    def __init__(self, answers, deadline):
        super().__init__()
        self.answers, self.deadline = answers, deadline

    def more(self):
        if answer := next(self.answers, None):
            self.loop.call_soon(self.data_received, answer)
        else:
            self.loop.call_soon(self.eof_received)
        return super().more()


class Wire(asyncio.Transport):
    def __init__(self, stream):
        super().__init__({"peername": ("127.0.0.1", 1)})
        self.stream, self.written = stream, []
        stream.connection_made(self)

    def write(self, data):
        self.written.append(bytes(data))

    def close(self):
        self.stream.connection_lost(None)

    def is_closing(self):
        return False

    def set_write_buffer_limits(self, high=None, low=None):
        pass


class Faults(logging.Handler):
    def emit(self, record):
        if record.msg.startswith("internal error"):
            raise SystemExit(record.getMessage())


async def converse(options, spoken, answers):
    relay = "lmtp://127.0.0.1:1" if options & 1 else "smtp://127.0.0.1:1"
    inbound = {"relay": relay, "protocol": "lmtp" if options & 2 else "smtp"}
    given = {"inbound": inbound, "outbound": {"relay": relay}, "limits": {"message_size": 1024}}
    settings = msgspec.convert(given, Settings)
    gate, hops, arrivals = Gate(settings), [], []

    async def connect(endpoint, deadline):
        hops.append(Wire(ScriptedLink(answers, deadline)))
        return hops[-1].stream

    pool.connect = connect
    door = SmtpDoor(settings.outbound if options & 4 else settings.inbound, ScriptedService(settings), gate)
    client = Client(gate, arrivals.append)
    mta = Wire(client)
    door._admit(client)
    size = 1 << (options >> 4)
    for start in range(0, len(spoken), size):
        client.data_received(spoken[start : start + size])
        await asyncio.sleep(0)
    client.eof_received()
    await asyncio.gather(*door._clients.values())
    await door._proxy.close()

    assert (gate.buffered, gate.connections) == (0, 0)
    assert REPLIES.fullmatch(b"".join(mta.written))
    for hop in hops:
        for before, data in zip([b"", *hop.written], hop.written, strict=False):
            is_content = before == b"DATA\r\n" and (b"\r\n" + data).endswith(b"\r\n.\r\n")
            assert (
                not re.search(rb"[\r\n]\0*\.\0*[\r\n]", data[:-3]) if is_content else COMMANDS.fullmatch(data)
            )


def main():
    logging.getLogger().addHandler(Faults())
    loop = asyncio.new_event_loop()

    def one(data):
        spoken, *answers = data[1:].split(b"\xfe")
        loop.run_until_complete(converse(data[0] if data else 0, spoken, iter(answers)))

    with tempfile.TemporaryDirectory() as seeds:
        for options in range(0x60, 0x68):
            hello = b"LHLO" if options & 6 == 2 else b"EHLO"
            Path(seeds, str(options)).write_bytes(bytes([options]) + DIALOGUE % hello)
        atheris.Setup([*sys.argv, seeds], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
