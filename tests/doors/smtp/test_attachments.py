"""While a message's files are being opened, other mail goes on."""

import asyncio
import threading

import pytest

from spamd.doors.listening import turns
from spamd.mail.attachments.finding import UNREADABLE
from tests.doors.smtp.rig import until
from tests.rigs.attachments import carrying, pdf, slow_pdf

HELLO = carrying({"a.pdf": pdf("Hello")})


@pytest.fixture
def scanned(proxy, monkeypatch):
    """The outlines that reach the scan."""
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 3600)
    seen, scan_all = [], proxy.service.scan_all
    proxy.service.scan_all = lambda batch: seen.extend(x.outline for x in batch) or scan_all(batch)
    return seen


async def test_a_flood_of_slow_files_holds_up_no_other_sender(proxy, hop, scanned):
    slow, read, begun, go_on = carrying({"slow.pdf": slow_pdf()}), proxy.service.read, [], threading.Event()
    really_outline, really_open, outlined = read.outline, read.open, []

    def open_slowly(outline):
        if outline.enclosures[0].part.name == b"slow.pdf":
            begun.append(outline)
            go_on.wait(60)
        really_open(outline)

    read.open, read.outline = open_slowly, lambda raw: outlined.append(raw) or really_outline(raw)
    flood = asyncio.gather(*(proxy.inbound.send(slow, "flood@example.net") for _ in range(10)))
    await until(lambda: len(outlined) == 10)
    assert (await proxy.inbound.send()).startswith("250")
    assert (await proxy.inbound.send(HELLO)).startswith("250")
    assert [[x.texts for x in outline.findings] for outline in scanned] == [[], [["Hello"]]]
    go_on.set()
    assert [answer[:3] for answer in await flood] == ["250"] * 10
    assert len(hop.messages) == 12 and len(begun) == 1


@pytest.mark.parametrize("step", ["outline", "open"])
async def test_a_fault_before_the_scan_loses_no_message(proxy, hop, scanned, step):
    setattr(proxy.service.read, step, lambda _: 1 / 0)
    assert (await proxy.inbound.send(HELLO)).startswith("250") and len(hop.messages) == 1
    assert step == "outline" or scanned[0].findings[0].signs == {UNREADABLE}
