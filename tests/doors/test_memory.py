"""A door holds a message once, even if it is all header lines."""

import contextlib
import tracemalloc

import pytest

from spamd.doors.milter.door import MilterDoor
from spamd.doors.smtp.door import SmtpDoor
from spamd.doors.spamc.door import SpamcDoor
from tests.doors.milter.mta import Mta
from tests.rigs.door import OpenDoor
from tests.rigs.site import Site

MEGABYTES = 24
LINE = b"a" * 980 + b"\r\n"
SHAPES = {
    "fields": b"X-Junk: " + LINE,
    "forged fields between others": b"X-Spam-Flag: NO\r\nX-Junk: " + LINE,
    "one folded field": b" " + LINE,
}


def blocks(shape):
    yield b"From: sales@example.net\r\nSubject: Offer\r\n"
    block = shape * 64
    for _ in range((MEGABYTES << 20) // len(block)):
        yield block


def by_smtp(link, shape):
    link.sendall(b"EHLO mx\r\nMAIL FROM:<sales@example.net>\r\nRCPT TO:<user@example.com>\r\nDATA\r\n")
    for block in blocks(shape):
        link.sendall(block)
    link.sendall(b"\r\nbody\r\n.\r\nQUIT\r\n")
    with link.makefile("rb") as replies:
        assert replies.readlines()[-2].startswith(b"250 2.0.0 Ok: stored")


def by_spamc(link, shape, verb=b"PROCESS"):
    link.sendall(b"%b SPAMC/1.5\r\nContent-length: %d\r\n\r\n" % (verb, sum(map(len, blocks(shape))) + 2))
    for block in blocks(shape):
        link.sendall(block)
    link.sendall(b"\r\n")
    with link.makefile("rb") as answer:
        status, length, _, _ = (answer.readline() for _ in range(4))
        assert b"EX_OK" in status
        assert sum(map(len, answer)) == int(length.split()[1]) > MEGABYTES << 19


def by_spamc_headers(link, shape):
    by_spamc(link, shape, b"HEADERS")


def by_milter(link, shape):
    with contextlib.closing(Mta(link)) as mta:
        mta.begin()
        mta.event(b"L", b"From\0 sales@example.net\0")
        name = b"Subject" if shape.startswith(b" ") else shape.partition(b":")[0]
        for _ in range(MEGABYTES * 16):
            mta.event(b"L", b"%b\0%b\0" % (name, b" " + b"\n ".join([LINE.strip()] * 66)))
        assert mta.finish(b"A: 1\r\n\r\nbody\r\n")[-1] == (b"c", b"")


def inbound(service, gate):
    return SmtpDoor(service.settings.inbound, service, gate)


def spamc(service, gate):
    return SpamcDoor(service, gate, tell=False)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("kind", "send"),
    [(inbound, by_smtp), (spamc, by_spamc), (spamc, by_spamc_headers), (MilterDoor, by_milter)],
)
def test_a_message_of_header_lines_is_held_once(tmp_path, kind, send, shape):
    site = Site(tmp_path, inbound={"relay": f"maildir://{tmp_path}/inbox"}, policy={"block": ["example.net"]})
    with OpenDoor(kind, site.service) as door, door.connect() as link:
        tracemalloc.start()
        try:
            send(link, SHAPES[shape])
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert peak < 1.5 * (MEGABYTES << 20)
