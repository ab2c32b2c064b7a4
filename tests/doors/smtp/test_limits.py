"""Past a limit a client gets a prompt answer, and a stop lets transactions finish."""

import asyncio
import resource

import pytest

from spamd.doors.listening import door
from spamd.doors.smtp import transaction
from tests.doors.smtp.rig import LUNCH, OTHER, USER, on_the_wire, until
from tests.rigs.next_hop import STALL

MIB = 1 << 20


def of_size(size):
    return LUNCH + b"x" * (size - len(LUNCH) - 2) + b"\r\n"


async def test_the_size_limit_is_announced_and_exact(start, hop):
    mta = await (await start(limits={"message_size": 2000})).inbound.connect()
    assert "250-SIZE 2000\r\n" in await mta.say("EHLO mx")
    assert (await mta.say("MAIL FROM:<> SIZE=2001")).startswith("552 5.3.4")
    assert (await mta.send(of_size(2001))).startswith("552 5.3.4")
    assert (await mta.send(of_size(2000))).startswith("250")
    assert len(hop.messages) == 1


async def test_large_messages_past_the_budget_are_deferred_while_small_ones_pass(start, hop):
    proxy = await start(limits={"buffered": 4 * MIB})
    first, second = await proxy.inbound.connect(), await proxy.outbound.connect()
    await first.begin()
    first.writer.write(of_size(3 * MIB))
    await until(lambda: proxy.gate.buffered > 3 * MIB - 10)
    assert (await second.say(f"MAIL FROM:<> SIZE={2 * MIB}")).startswith("452 4.3.1")
    assert (await second.send(of_size(2 * MIB))).startswith("452 4.3.1")
    assert (await second.send()).startswith("250")
    assert (await first.say(".")).startswith("250")
    assert (await second.send(of_size(5 * MIB))).startswith("250")  # alone, it always fits
    assert (proxy.gate.buffered, len(hop.messages)) == (0, 3)


async def test_of_many_large_messages_at_once_some_get_through(start, hop):
    proxy = await start(limits={"buffered": 4 * MIB})
    answers = await asyncio.gather(*(proxy.inbound.send(of_size(2 * MIB)) for _ in range(12)))
    codes = [answer[:3] for answer in answers]
    assert codes.count("250") == len(hop.messages) > 0
    assert (set(codes) <= {"250", "452"}, proxy.gate.buffered) == (True, 0)


async def test_the_connection_past_the_limit_gets_421(start):
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    proxy = await start(limits={"connections": 1000})
    clients = [await proxy.inbound.connect() for _ in range(1000)]
    assert await (await proxy.outbound.dial()).hear() == "421 4.3.2 Too many connections"
    assert (await clients[0].send()).startswith("250")
    clients[1].writer.close()
    await until(lambda: proxy.gate.connections == 999)
    assert (await proxy.outbound.send()).startswith("250")


async def test_recipients_past_the_limit_get_452(proxy, monkeypatch):
    monkeypatch.setattr(transaction, "MAX_RECIPIENTS", 1)
    assert (await proxy.inbound.send(recipients=[USER, OTHER])).startswith("452 4.5.3")


@pytest.mark.parametrize("opening", [b"", b"EHLO mx\r\nMAIL FROM:<>\r\nRCPT TO:<a@example.com>\r\nDATA\r\n"])
@pytest.mark.parametrize("drip", [b"", b"x"])
async def test_a_silent_or_trickling_client_is_sent_away(start, hop, opening, drip):
    proxy = await start(limits={"client_seconds": 0.2})
    mta = await proxy.inbound.dial()
    mta.writer.write(opening)
    await mta.hear()
    async with asyncio.timeout(60):
        while proxy.gate.connections:
            mta.writer.write(drip)
            await asyncio.sleep(0.02)
    if not drip:
        assert (await mta.reader.read()).endswith(b"421 4.4.2 Timed out\r\n")
    assert (proxy.gate.buffered, hop.dots) == (0, 0)


async def test_a_client_that_never_reads_is_sent_away(start):
    proxy = await start(limits={"client_seconds": 0.2})
    mta = await proxy.inbound.dial()
    await mta.hear()
    mta.writer.transport.pause_reading()
    mta.writer.write(b"EHLO mx\r\n" * 500_000)
    await until(lambda: not proxy.gate.connections)


async def test_a_stop_lets_transactions_finish_and_closes_the_rest(proxy, hop):
    idle, sending, relaying = [await proxy.inbound.connect() for _ in range(3)]
    await sending.begin()
    hop.at(".", STALL, times=1)
    relayed = asyncio.create_task(relaying.send())
    await hop.stalled.wait()
    stopping = asyncio.create_task(proxy.inbound.door.stop())
    assert await idle.hear() == "421 4.3.2 Shutting down"
    with pytest.raises(ConnectionRefusedError):
        await proxy.inbound.dial()
    assert (await sending.say(on_the_wire(LUNCH))).startswith("250")
    assert not stopping.done()
    hop.resume.set()
    assert (await relayed).startswith("250")
    await stopping


async def test_a_stop_waits_for_a_client_that_was_accepted_just_before_it(proxy, monkeypatch):
    stops, new_client = [], door.Client

    def accepted(*arguments):  # the stop begins before the door hears of the connection
        stops.append(asyncio.get_running_loop().create_task(proxy.inbound.door.stop()))
        return new_client(*arguments)

    monkeypatch.setattr(door, "Client", accepted)
    monkeypatch.setattr("spamd.doors.listening.client.NEWCOMER_SECONDS", 60)
    mta = await proxy.inbound.connect()
    assert (await mta.send()).startswith("250") and not stops[0].done()
    await mta.say("QUIT")
    await stops[0]


async def test_a_stop_does_not_wait_for_ever_for_a_silent_client(proxy, monkeypatch):
    monkeypatch.setattr(door, "STOP_SECONDS", 0.05)
    mta = await proxy.inbound.connect()
    await mta.begin()
    await proxy.inbound.door.stop()
    assert await mta.hear() == "421 4.3.2 Shutting down"
