"""Mail that comes back is deferred, and no sign of that can lose a message."""

import email.utils
import socket
import time

import pytest

from spamd.doors.smtp import loops
from tests.doors.smtp.rig import LUNCH


@pytest.mark.parametrize("source", ["inbound", "outbound"])
@pytest.mark.parametrize("target", ["inbound", "outbound"])
async def test_a_relay_that_points_at_ourselves_defers(start, source, target):
    sock = socket.create_server(("127.0.0.1", 0))
    proxy = await start(f"smtp://127.0.0.1:{sock.getsockname()[1]}", sockets={target: sock})
    answer = await getattr(proxy, source).send()
    assert answer.startswith("451")
    assert "mail loop" in answer


async def test_a_message_that_keeps_returning_is_deferred_for_a_while(proxy, hop, monkeypatch):
    mta, content = await proxy.inbound.connect(), LUNCH
    for _ in range(loops.MAX_LAPS):
        assert (await mta.send(content)).startswith("250")
        content = hop.messages[-1].content
    assert (await mta.send(content)).startswith("451 4.4.6")
    monkeypatch.setattr(loops, "LAP_SECONDS", 0)
    assert (await mta.send(content)).startswith("250")


async def test_many_copies_of_a_filtered_message_are_no_loop(proxy, hop):
    mta = await proxy.inbound.connect()
    await mta.send()
    assert {(await mta.send(hop.messages[0].content))[:3] for _ in range(10)} == {"250"}


@pytest.mark.parametrize("side", ["inbound", "outbound"])
async def test_only_fresh_lines_of_our_own_mta_count(proxy, hop, side):
    mta = await getattr(proxy, side).connect()
    await mta.send()
    us = hop.commands[0].split()[1].decode()

    def received(name, age=0):
        return f"Received: from {name}\r\n\tby mx; {email.utils.formatdate(time.time() - age)}\r\n".encode()

    assert (await mta.send(received(us) * 2 + LUNCH)).startswith("451 4.4.6")
    for harmless in (
        received("stranger.example.net") + received(us) * 9,
        received(us) + received("stranger.example.net"),
        received(us, loops.HOLD_SECONDS + 60) + received(us),
        f"Received: from {us}; 1 Jan 99999999999 00:00:00 +0000\r\n".encode() * 2,
    ):
        assert (await mta.send(harmless + LUNCH)).startswith("250")
