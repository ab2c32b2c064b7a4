"""Whatever the next hop does, the sender hears the truth, and nothing is sent twice."""

import asyncio

import pytest

from spamd.doors.smtp import link, pool
from tests.doors.smtp.rig import LUNCH, OTHER, SENDER, USER, on_the_wire, until, without_id
from tests.rigs.next_hop import HANG_UP, STALL, NextHop
from tests.rigs.outside import free_port

TEMPORARY, PERMANENT = "450 4.2.0 Not now", "554 5.7.0 Never"
FAULTS = [TEMPORARY, PERMANENT, "421 4.3.2 Closing", HANG_UP, STALL, "nonsense", "250-a\r\n550 b"]
STEPS = [(step, False) for step in ("greeting", "EHLO")] + [
    (step, reused) for step in ("MAIL", "RCPT", "DATA", ".") for reused in (False, True)
]


@pytest.mark.parametrize("lmtp", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("step", "reused"), STEPS)
async def test_the_sender_hears_the_truth_at_every_step(stack, start, step, reused, fault, lmtp):
    hop = await stack.enter_async_context(NextHop(lmtp))
    proxy = await start(hop.url)
    mta = await proxy.inbound.connect()
    if reused:
        assert (await mta.send()).startswith("250")
    hop.at(step, fault)
    hop.at("HELO", fault)
    with proxy.impatient(fault == STALL):
        answer = await mta.send()
    if fault in (TEMPORARY, PERMANENT) and step not in ("greeting", "EHLO"):
        assert answer == fault
    else:
        assert answer.startswith("451 4.4.1")
    assert hop.dots <= reused + (step == ".")

    hop.behave()
    assert (await mta.send()).startswith("250 2.0.0 Queued")
    assert proxy.gate.buffered == 0


@pytest.mark.parametrize(
    ("step", "answer"), [("MAIL", "354 Go"), ("RCPT", "354 Go"), ("DATA", "250 Ok"), (".", "354 Go")]
)
async def test_the_wrong_kind_of_success_is_no_success(proxy, hop, step, answer):
    hop.at(step, answer)
    assert (await proxy.inbound.send()).startswith("451")


async def test_only_the_first_digit_of_a_reply_counts(proxy, hop):
    hop.at("RCPT", "299 Fine")
    hop.at("DATA", "353 Go")
    assert await proxy.inbound.send() == "250 2.0.0 Queued as 1"


@pytest.mark.parametrize("fault", [HANG_UP, STALL, "250 Too early"])
async def test_a_next_hop_that_fails_within_the_content_defers(proxy, hop, fault):
    hop.at("content", fault)
    with proxy.impatient(fault == STALL):
        assert (await proxy.inbound.send(LUNCH * 100_000)).startswith("451")
    assert not hop.messages


async def test_a_next_hop_that_is_down_defers(start):
    proxy = await start(f"smtp://127.0.0.1:{free_port()}")
    assert await proxy.inbound.send() == "451 4.4.1 Next hop is unavailable: Connection refused"


@pytest.mark.parametrize(
    ("side", "before_queue", "step", "mta_waits"),
    [
        ("inbound", True, "RCPT", 100),
        ("inbound", True, ".", 100),
        ("inbound", False, "RCPT", 300),
        ("inbound", False, ".", 600),
        ("outbound", True, ".", 600),
    ],
)
async def test_the_next_hop_gets_nearly_as_long_as_the_mta_waits(
    start, hop, monkeypatch, side, before_queue, step, mta_waits
):
    links = []

    async def connect(*arguments):
        links.append(await link.connect(*arguments))
        return links[-1]

    monkeypatch.setattr(pool, "connect", connect)
    hop.at(step, STALL)
    proxy, now = await start(inbound={"before_queue": before_queue}), asyncio.get_running_loop().time
    began, sending = now(), asyncio.create_task(getattr(proxy, side).send())
    await hop.stalled.wait()
    assert began + mta_waits - 21 < links[0].deadline < now() + mta_waits - 10
    hop.resume.set()
    assert (await sending).startswith("250")


async def test_250_waits_for_the_next_hop(proxy, hop):
    hop.at(".", STALL)
    sending = asyncio.create_task(proxy.inbound.send())
    await hop.stalled.wait()
    await asyncio.sleep(0.1)
    assert not sending.done()
    hop.resume.set()
    assert await sending == "250 2.0.0 Queued as 1"


@pytest.mark.parametrize(
    ("answer", "outcome"), [(None, "delivered"), (TEMPORARY, "deferred"), (PERMANENT, "refused")]
)
async def test_the_service_learns_the_fate_of_each_message(proxy, hop, answer, outcome):
    if answer:
        hop.at(".", answer)
    await proxy.inbound.send()
    assert proxy.service.outcomes == [outcome]


async def test_clients_share_a_connection_to_the_next_hop(proxy, hop, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 600)
    for _ in range(3):
        await proxy.inbound.send()
    assert (hop.connections, len(hop.messages)) == (1, 3)


async def test_an_idle_connection_is_given_back(proxy, hop, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.01)
    await proxy.inbound.send()
    await until(lambda: hop.commands[-1] == b"QUIT")


@pytest.mark.parametrize("last_words", [b"", b"421 4.4.2 Timeout\r\n"])
async def test_a_connection_dropped_while_it_waits_is_replaced(proxy, hop, last_words):
    mta = await proxy.inbound.connect()
    await mta.send()
    await hop.drop_connections(last_words)
    await mta.say(f"MAIL FROM:<{SENDER}>")
    await mta.say(f"RCPT TO:<{USER}>")
    await hop.drop_connections(last_words)
    await mta.say(f"RCPT TO:<{OTHER}>")
    await mta.say("DATA")
    await hop.drop_connections(last_words)
    assert await mta.say(on_the_wire(LUNCH)) == "250 2.0.0 Queued as 2"
    assert (len(hop.messages[1].rcpts), without_id(hop.messages[1].content)) == (2, LUNCH)


async def test_a_recipient_lost_on_the_new_connection_defers_the_whole_message(proxy, hop):
    mta = await proxy.inbound.connect()
    await mta.begin(recipients=[USER, OTHER])
    await hop.drop_connections()
    hop.at("RCPT", PERMANENT, containing=OTHER.encode())
    assert (await mta.say(on_the_wire(LUNCH))).startswith("451")
    assert hop.dots == 0


async def test_an_abandoned_transaction_leaves_nothing_behind(proxy, hop):
    gone = await proxy.inbound.connect()
    await gone.begin(recipients=[OTHER])
    gone.writer.write(LUNCH)
    gone.writer.close()
    await until(lambda: hop.commands[-1] == b"QUIT")
    await proxy.inbound.send()
    assert [message.rcpts for message in hop.messages] == [[f"RCPT TO:<{USER}>".encode()]]


async def test_a_client_that_hangs_up_does_not_cut_the_relay_in_half(proxy, hop):
    hop.at("DATA", STALL)
    mta = await proxy.inbound.connect()
    await mta.begin()
    mta.writer.write(on_the_wire(LUNCH))
    await hop.stalled.wait()
    mta.writer.transport.abort()
    hop.resume.set()
    await until(lambda: proxy.service.outcomes == ["delivered"])


async def test_our_own_fault_is_temporary_and_quotes_no_mail(proxy, hop, caplog):
    def fail(batch, *_):
        raise ValueError(batch)

    mta = await proxy.inbound.connect()
    working, proxy.service.scan_all = proxy.service.scan_all, fail
    assert await mta.send() == "451 4.3.0 Internal error"
    proxy.service.scan_all, proxy.service.remember = working, fail
    assert (await mta.send()).startswith("250")
    assert len(hop.messages) == 1
    assert "ValueError" in caplog.text
    assert "canteen" not in caplog.text


async def test_control_characters_in_a_reply_are_not_passed_on(proxy, hop):
    hop.at("RCPT", "550 no\r250 yes\0")
    assert await proxy.inbound.send() == "550 no?250 yes?"


async def test_recipients_with_different_verdicts_get_a_copy_each_and_the_tagged_one_goes_first(proxy, hop):
    proxy.service.spam_for = {OTHER}
    assert (await proxy.inbound.send(recipients=(USER, OTHER))).startswith("250")
    copies = [(len(x.rcpts), OTHER.encode() in x.rcpts[0], b"[SPAM]" in x.content) for x in hop.messages]
    assert copies == [(1, True, True), (1, False, False)]


@pytest.mark.parametrize(
    ("fault", "outcomes"), [(TEMPORARY, ["deferred", "deferred"]), (PERMANENT, ["refused", "delivered"])]
)
async def test_no_copy_goes_once_a_retry_is_certain(proxy, hop, fault, outcomes):
    proxy.service.spam_for = {OTHER}
    hop.at(".", fault, times=1)
    assert (await proxy.inbound.send(recipients=(USER, OTHER))).startswith(fault[:3])
    assert proxy.service.outcomes == outcomes
    assert len(hop.messages) == outcomes.count("delivered")


async def test_a_copy_that_fails_after_another_went_is_not_lost(proxy, hop):
    proxy.service.spam_for = {OTHER}
    mta = await proxy.inbound.connect()
    assert (await mta.begin(recipients=(USER, OTHER))).startswith("354")
    hop.at("RCPT", TEMPORARY, containing=USER.encode())
    assert (await mta.say(on_the_wire(LUNCH))).startswith("450")
    assert proxy.service.outcomes == ["delivered", "deferred"]


@pytest.mark.parametrize("spam_at_retry", [{OTHER}, set()], ids=["same verdicts", "one verdict"])
async def test_a_retry_reaches_only_those_who_lack_the_message(proxy, hop, spam_at_retry):
    proxy.service.spam_for = {OTHER}
    mta = await proxy.inbound.connect()
    assert (await mta.begin(recipients=(USER, OTHER))).startswith("354")
    hop.at("RCPT", TEMPORARY, containing=USER.encode(), times=1)
    assert (await mta.say(on_the_wire(LUNCH))).startswith("450")
    proxy.service.spam_for = spam_at_retry
    for message in (LUNCH + b"Another\r\n", LUNCH):
        assert (await mta.begin(recipients=(OTHER, USER))).startswith("354")
        assert (await mta.say(on_the_wire(message))).startswith("250")
    got = [(x.content.endswith(b"Another\r\n"), to) for x in hop.messages for to in x.rcpts]
    expected = [(is_other, f"RCPT TO:<{x}>".encode()) for is_other in (False, True) for x in (USER, OTHER)]
    assert sorted(got) == sorted(expected)
