"""Messages that arrive together are scanned together, and none waits for long."""

import asyncio

import pytest

from spamd.doors.listening import scanner
from tests.doors.smtp.rig import LUNCH, OTHER, USER, on_the_wire


@pytest.fixture
def endless_patience(monkeypatch):
    monkeypatch.setattr(scanner, "PATIENCE_SECONDS", 3600)
    monkeypatch.setattr(scanner, "STALLED_SECONDS", 3600)


async def begun(proxy, *recipients):
    clients = [await proxy.inbound.connect() for _ in recipients]
    for mta, recipient in zip(clients, recipients, strict=True):
        assert (await mta.begin(recipients=(recipient,))).startswith("354")
    return clients


async def test_each_of_the_messages_scanned_together_gets_its_own_verdict(proxy, hop, endless_patience):
    proxy.service.spam_for = {OTHER}
    clients = await begun(proxy, USER, OTHER, USER)
    answers = await asyncio.gather(
        *(mta.say(on_the_wire(LUNCH + b"%d\r\n" % n)) for n, mta in enumerate(clients))
    )
    assert [answer[:3] for answer in answers] == ["250"] * 3 and proxy.service.batches == [3]
    assert sorted((x.content[-3:-2], b"[SPAM]" in x.content) for x in hop.messages) == [
        (b"0", False),
        (b"1", True),
        (b"2", False),
    ]


async def test_idle_connections_hold_up_no_message(proxy, endless_patience):
    await proxy.inbound.connect()
    assert (await proxy.inbound.send()).startswith("250")


async def test_a_stalled_transaction_holds_up_no_message(proxy, monkeypatch):
    monkeypatch.setattr(scanner, "PATIENCE_SECONDS", 3600)
    await begun(proxy, USER)
    await asyncio.sleep(2 * scanner.STALLED_SECONDS)
    assert (await proxy.inbound.send()).startswith("250")


async def test_a_client_that_dawdles_holds_up_no_message_for_good(proxy, monkeypatch):
    monkeypatch.setattr(scanner, "STALLED_SECONDS", 3600)
    _, prompt = await begun(proxy, USER, USER)
    assert (await prompt.say(on_the_wire(LUNCH))).startswith("250")


async def test_a_fault_defers_every_message_that_waited(proxy, hop, endless_patience):
    proxy.service.scan_all = lambda batch: 1 / 0
    answers = await asyncio.gather(*(mta.say(on_the_wire(LUNCH)) for mta in await begun(proxy, USER, USER)))
    assert [answer[:3] for answer in answers] == ["451"] * 2 and not hop.messages
