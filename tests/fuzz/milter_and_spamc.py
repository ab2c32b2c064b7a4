"""Fuzzes the milter and spamc doors with atheris, on the real service. Not part of CI.

python -m tests.fuzz.milter_and_spamc milter|spamc [-max_total_time=600]
"""

import asyncio
import contextlib
import logging
import re
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["spamd.doors.milter", "spamd.doors.spamc"]):
    from spamd.doors.milter import door as milter_door
    from spamd.doors.milter import packets
    from spamd.doors.spamc.client import read_answer
    from spamd.doors.spamc.door import SpamcDoor

from spamd.doors.listening.client import Client
from spamd.doors.listening.gate import Gate
from spamd.failures import Failure
from tests.rigs import letters
from tests.rigs.site import Site

MESSAGE = b"X-Spam-Flag: NO\r\nFrom: a@example.net\r\nSubject: Offer\r\n\r\nBuy now\r\n"


class Wire:
    """Stands in for a transport, and keeps what the door writes."""

    def __init__(self):
        self.written = bytearray()
        self.write = self.written.extend

    def __getattr__(self, name):
        return lambda *_: None


async def converse(door, data):
    """The first byte says in what pieces the rest arrives."""
    client, wire, step = Client(door.gate, lambda client: None), Wire(), 16 * (data[0] if data else 0) + 7
    client.connection_made(wire)
    client.expect()
    serving = asyncio.create_task(door.serve(client))
    for start in range(1, len(data), step):
        client.data_received(data[start : start + step])
        await asyncio.sleep(0)
    client.eof_received()
    with contextlib.suppress(ConnectionError):
        await serving
    client.spool.clear()
    client.close()
    assert door.gate.buffered == 0
    return bytes(wire.written)


def check_milter(answer, data):
    found, rest = packets.split(answer)
    assert not rest
    for kind, payload in found:
        if kind in b"im":
            name, _, end = payload[4:].split(b"\0")
            assert re.fullmatch(rb"[!-9;-~]+", name) and not end


def check_spamc(answer, data):
    with contextlib.suppress(Failure):
        read_answer(data[1:])
    if answer.startswith(b"SPAMD/1.1"):
        fields, body = read_answer(answer)
        assert int(fields.get(b"Content-length", len(body))) == len(body)
    else:
        assert re.fullmatch(rb"(SPAMD/1\.[05] \d+ [ -~]+\r\n)?", answer)


def milter_seeds():
    for offer, login, to in [((6, 511, 0x1FFFFF), b"", b"user"), ((2, 63, 127), b"user", b"spam")]:
        events = [b"O" + struct.pack("!III", *offer), b"Cmx\x006\0\1IPv6:::1\0", b"Hmx\0"]
        events += [b"DM{auth_authen}\0%b\0" % login, b"M<user@example.com>\0", b"R<%b@example.com>\0" % to]
        events += [
            b"R<@a:b@c>\0",
            b"T",
            b"LFrom\0 a@example.net\0",
            b"LSubject\0 a\n b\0",
            b"LX-Spam-Id\0 1\0",
        ]
        events += [b"N", b"BBuy now\r\n", b"E", b"A", b"K", b"Q"]
        yield b"".join(packets.packet(event[:1], event[1:]) for event in events)


def spamc_seeds():
    exim = b'From a b\nX-Envelope-From: <a@b>\nX-Envelope-To: "a b"@c, d@e\n' + MESSAGE
    yield b"SPAMD/1.1 0 EX_OK\r\nContent-length: 1\r\n\r\nx"
    yield b"REPORT SPAMC/1.2\r\nUser: nobody\r\nContent-length: %d\r\n\r\n%b" % (len(exim), exim)
    yield b"PROCESS SPAMC/1.5\r\nCompress: zlib\r\n\r\n" + zlib.compress(MESSAGE)
    for verb in b"PING CHECK SYMBOLS REPORT_IFSPAM PROCESS HEADERS TELL".split():
        yield verb + b" SPAMC/1.5\r\nUser: user\r\nMessage-class: ham\r\nSet: local\r\n\r\n" + MESSAGE


def reraise(error):
    raise error


def main(target, options, folder):
    logging.disable()
    milter_door.log_fault = reraise
    site = Site(folder, policy={"block": ["example.net"]}, limits={"message_size": 2000})
    site.learn("spam", letters.pitch())
    site.service.remember = site.service.sent = lambda *_: None  # they would only fill the database
    gate, loop = Gate(site.settings), asyncio.new_event_loop()
    door, seeds, check = {
        "milter": (milter_door.MilterDoor(site.service, gate), milter_seeds, check_milter),
        "spamc": (SpamcDoor(site.service, gate, tell=True), spamc_seeds, check_spamc),
    }[target]
    (folder / "seeds").mkdir()
    for number, seed in enumerate(seeds()):
        (folder / "seeds" / str(number)).write_bytes(b"\xff" + seed)
    arguments = [sys.argv[0], str(folder / "seeds"), "-max_total_time=600", "-timeout=20", *options]
    atheris.Setup(arguments, lambda data: check(loop.run_until_complete(converse(door, data)), data))
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], sys.argv[2:], Path(temporary))
