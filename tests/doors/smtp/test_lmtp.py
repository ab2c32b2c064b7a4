"""A reply and a verdict for each recipient, and refusal by score."""

import pytest

from spamd.failures import StoreUnavailable
from tests.doors.smtp.rig import LUNCH, OTHER, USER, on_the_wire, raising
from tests.rigs.next_hop import HANG_UP, STALL, NextHop

LMTP = {"protocol": "lmtp"}
THIRD = "webmaster@example.com"
FULL, BUSY = "552 5.2.2 Over quota", "451 4.2.0 Locked"


async def answers(proxy, *recipients, content=LUNCH):
    mta = await proxy.inbound.connect()
    await mta.begin(recipients=recipients)
    mta.writer.write(on_the_wire(content) + b"QUIT\r\n")
    heard = [await mta.hear() for _ in recipients]
    assert (await mta.hear()).startswith("221")
    return heard


@pytest.mark.parametrize("lmtp", [False, True])
async def test_each_recipient_gets_a_personal_verdict(stack, start, tmp_path, lmtp):
    hop = await stack.enter_async_context(NextHop(lmtp, path=tmp_path / "hop"))
    proxy = await start(hop.url, inbound=LMTP)
    proxy.service.spam_for = {OTHER}
    assert await answers(proxy, USER, OTHER, USER) == [f"250 2.0.0 Queued as {n}" for n in (1, 2, 3)]
    assert [(message.rcpts, b"[SPAM]" in message.content) for message in hop.messages] == [
        ([f"RCPT TO:<{one}>".encode()], one == OTHER) for one in (USER, OTHER, USER)
    ]


async def test_each_recipient_gets_a_file_in_a_maildir(start, tmp_path):
    proxy = await start(f"maildir://{tmp_path}", inbound=LMTP)
    proxy.service.spam_for = {OTHER}
    assert [answer[:3] for answer in await answers(proxy, USER, OTHER)] == ["250", "250"]
    assert sorted(b"[SPAM]" in file.read_bytes() for file in tmp_path.glob("new/*")) == [False, True]


async def test_each_recipient_gets_a_reply_of_its_own(stack, start):
    hop = await stack.enter_async_context(NextHop(lmtp=True))
    hop.at(".", "552 5.2.2 Over quota", containing=USER.encode())
    hop.at(".", HANG_UP, containing=OTHER.encode())
    proxy = await start(hop.url, inbound=LMTP)
    proxy.service.on_report = raising(StoreUnavailable("Locked"))
    heard = await answers(proxy, USER, "spam+key@example.com", OTHER, THIRD)
    assert [answer[:9] for answer in heard] == ["552 5.2.2", "451 4.3.0", "451 4.4.1", "250 2.0.0"]
    assert proxy.service.outcomes == ["refused", "deferred", "delivered"]


async def test_each_recipient_is_answered_at_once(stack, start):
    hop = await stack.enter_async_context(NextHop(lmtp=True))
    hop.at(".", STALL, containing=OTHER.encode())
    mta = await (await start(hop.url, inbound=LMTP)).inbound.connect()
    await mta.begin(recipients=(USER, OTHER))
    assert await mta.say(on_the_wire(LUNCH)) == "250 2.0.0 Queued as 1"
    hop.resume.set()
    assert await mta.hear() == "250 2.0.0 Queued as 2"


async def test_a_recipient_that_times_out_leaves_the_next_its_own_time(stack, start):
    hop = await stack.enter_async_context(NextHop(lmtp=True))
    hop.at(".", STALL, containing=USER.encode())
    proxy = await start(hop.url, inbound=LMTP)
    mta = await proxy.inbound.connect()
    await mta.begin(recipients=(USER, OTHER))
    with proxy.impatient(seconds=1):
        mta.writer.write(on_the_wire(LUNCH))
        await hop.stalled.wait()
    assert [(await mta.hear())[:3] for _ in range(2)] == ["451", "250"]


async def test_a_message_past_the_limit_is_refused_for_each_recipient(start):
    proxy = await start(inbound=LMTP, limits={"message_size": 1024})
    assert [answer[:3] for answer in await answers(proxy, USER, OTHER, content=LUNCH * 99)] == ["552", "552"]


async def test_an_lmtp_listener_refuses_ehlo(start):
    mta = await (await start(inbound=LMTP)).inbound.connect()
    assert [(await mta.say(f"{verb} mx"))[:3] for verb in ("EHLO", "HELO")] == ["500", "500"]


async def test_an_smtp_listener_takes_one_recipient_for_an_lmtp_next_hop(stack, start):
    hop = await stack.enter_async_context(NextHop(lmtp=True))
    hop.at("RCPT", "550 5.1.1 Unknown", containing=THIRD.encode())
    mta = await (await start(hop.url)).inbound.connect()
    await mta.say("MAIL FROM:<>")
    heard = [await mta.say(f"RCPT TO:<{one}>") for one in (THIRD, USER, OTHER)]
    assert [answer[:9] for answer in heard] == ["550 5.1.1", "250 Ok", "452 4.5.3"]
    await mta.say("DATA")
    assert await mta.say(on_the_wire(LUNCH)) == "250 2.0.0 Queued as 1"
    assert (await mta.say("QUIT")).startswith("221")


@pytest.mark.parametrize(
    ("refusals", "answer", "outcome"),
    [
        ({}, "250 2.0.0 Queued as 1", "delivered"),
        ({OTHER: FULL}, f"552 5.0.0 Delivered to 2 of 3 recipients. For another: {FULL[4:]}", "delivered"),
        ({USER: FULL, THIRD: BUSY}, "451 4.0.0 Delivered to 1 of 3", "delivered"),
        ({USER: FULL, OTHER: BUSY, THIRD: FULL}, BUSY, "deferred"),
    ],
)
async def test_before_the_queue_one_reply_covers_all_recipients(stack, start, refusals, answer, outcome):
    hop = await stack.enter_async_context(NextHop(lmtp=True))
    for recipient, refusal in refusals.items():
        hop.at(".", refusal, containing=recipient.encode())
    proxy = await start(hop.url, inbound={"before_queue": True})
    assert (await proxy.inbound.send(recipients=(USER, OTHER, THIRD))).startswith(answer)
    assert sum(len(message.rcpts) for message in hop.messages) == 3 - len(refusals)
    assert proxy.service.outcomes == [outcome]


@pytest.mark.parametrize(
    ("before_queue", "code", "outcome"), [(True, "550", "refused"), (False, "250", "delivered")]
)
async def test_spam_is_refused_only_before_the_queue(start, hop, before_queue, code, outcome):
    proxy = await start(inbound={"before_queue": before_queue})
    proxy.service.spam_for, proxy.service.refuse = {USER}, True
    assert ((await proxy.inbound.send())[:3], proxy.service.outcomes) == (code, [outcome])
    assert hop.dots == (not before_queue)
