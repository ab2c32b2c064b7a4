"""The envelope is passed on as given, and nothing in it becomes a command."""

import pytest

from tests.doors.smtp.rig import LUNCH, OTHER, SENDER, USER, on_the_wire, until
from tests.rigs.next_hop import NextHop


async def transact(mta, *lines):
    for line in (*lines, "DATA"):
        assert (await mta.say(line))[0] in "23"
    return await mta.say(on_the_wire(LUNCH))


@pytest.mark.parametrize("side", ["inbound", "outbound"])
@pytest.mark.parametrize(
    ("mail", "rcpt"),
    [
        ("<>", "<Postmaster>"),
        ('<"a b>\\"c"@Example.ORG>', '<"info"@example.com>'),
        ("<=?utf-8?q?a=0D=0ARSET?=@example.org>", "<@relay.example.org:info@example.com>"),
        ("<a@example.org> RET=HDRS ENVID=Ab+2Bc", "<b@example.com> NOTIFY=NEVER ORCPT=rfc822;B@example.com"),
        ("<a@example.org> SIZE=100 body=8bitmime AUTH=<>", "<b@[192.0.2.1]>"),
        ("<büro@example.org> SMTPUTF8", "<销售@example.com>"),
    ],
)
async def test_the_envelope_arrives_byte_for_byte(proxy, hop, side, mail, rcpt):
    lines = [f"MAIL FROM:{mail}", f"RCPT TO:{rcpt}"]
    assert await transact(await getattr(proxy, side).connect(), *lines) == "250 2.0.0 Queued as 1"
    assert [hop.messages[0].mail, *hop.messages[0].rcpts] == [line.encode() for line in lines]


async def test_the_service_sees_plain_addresses(proxy, hop):
    mail = b"mail from: <caf\xe9@example.org>\r\n"
    await transact(
        await proxy.inbound.connect(), mail, "RCPT TO:<@a,@b:büro@example.com>", "RCPT TO:x@example.com"
    )
    [envelope] = proxy.service.envelopes
    assert (envelope.sender, envelope.trusted) == ("caf\ufffd@example.org", False)
    assert envelope.recipients == ("büro@example.com", "x@example.com")
    assert hop.messages[0].mail == b"MAIL FROM:<caf\xe9@example.org>"


@pytest.mark.parametrize("control", [b"\r", b"\0", b"\x1b", b"\x7f"])
async def test_a_control_character_in_a_command_goes_no_further(proxy, hop, control):
    mta = await proxy.inbound.connect()
    assert (await mta.say(b"XFORWARD HELO=a%bRSET\r\n" % control)).startswith("500")
    assert (await mta.say(b'MAIL FROM:<"a%bRSET"@example.org>\r\n' % control)).startswith("500")
    await mta.say("MAIL FROM:<>")
    assert (await mta.say(b"RCPT TO:<a@example.com> X=%bRSET\r\n" % control)).startswith("500")
    assert not hop.commands


async def test_xforward_belongs_to_one_transaction(proxy, hop):
    mta = await proxy.inbound.connect()
    name, helo = "NAME=" + "n" * 255, "HELO=" + "h" * 255
    await transact(
        mta, f"XFORWARD {name} ADDR=192.0.2.1", f"XFORWARD {helo}", "MAIL FROM:<>", f"RCPT TO:<{USER}>"
    )
    await mta.send()
    await mta.say("XFORWARD ADDR=192.0.2.2")
    await mta.say("RSET")
    await mta.send()
    first = [f"XFORWARD {name} ADDR=192.0.2.1".encode(), f"XFORWARD {helo}".encode()]
    assert [message.xforward for message in hop.messages] == [first, [], []]


async def test_a_next_hop_is_not_told_of_extensions_that_it_lacks(stack, start):
    plain = await stack.enter_async_context(NextHop(extensions=()))
    plain.at("MAIL", "555 5.5.4 Unsupported option", containing=b"AUTH=")
    mta = await (await start(plain.url)).inbound.connect()
    mail = f"MAIL FROM:<{SENDER}> SIZE=9 BODY=8BITMIME SMTPUTF8 RET=FULL ENVID=1 AUTH=<>"
    assert (await transact(mta, "XFORWARD ADDR=192.0.2.1", mail, f"RCPT TO:<{USER}> NOTIFY=NEVER"))[
        :3
    ] == "250"
    [message] = plain.messages
    assert (message.mail, message.xforward) == (f"MAIL FROM:<{SENDER}>".encode(), [])
    assert message.rcpts == [f"RCPT TO:<{USER}>".encode()]

    await mta.say(f"MAIL FROM:<{SENDER}> SMTPUTF8")
    assert (await mta.say("RCPT TO:<büro@example.com>")).startswith("451 4.6.7")
    assert (await transact(mta, f"RCPT TO:<{USER}>")).startswith("250")


async def test_a_next_hop_without_ehlo_gets_helo(proxy, hop):
    hop.at("EHLO", "502 What?")
    assert (await proxy.inbound.send()).startswith("250")
    assert hop.commands[1].startswith(b"HELO ")


async def test_pipelined_commands_get_their_own_replies_in_order(proxy, hop):
    hop.at("RCPT", "550-5.1.1 No such\r\n550 5.1.1 user", containing=b"nobody")
    hop.at("RCPT", "450 4.2.2 Full", containing=OTHER.encode())
    mta = await proxy.inbound.connect()
    group = (
        f"MAIL FROM:<>\r\nRCPT TO:<nobody@example.com>\r\nRCPT TO:<{USER}>\r\nRCPT TO:<{OTHER}>\r\nDATA\r\n"
    )
    mta.writer.write(group.encode())
    answers = [await mta.hear() for _ in range(5)]
    assert answers[1:4] == ["550-5.1.1 No such\r\n550 5.1.1 user", "250 Ok", "450 4.2.2 Full"]
    mta.writer.write(on_the_wire(LUNCH) + b"QUIT\r\n")
    assert [(await mta.hear())[:3] for _ in range(3)] == ["250", "221", ""]
    assert proxy.service.envelopes[0].recipients == (USER,)


async def test_commands_out_of_order_are_refused(proxy):
    mta = await proxy.inbound.dial()
    await mta.hear()
    for line, code in [
        ("MAIL FROM:<>", "503"),
        ("LHLO mx", "500"),
        ("EHLO", "501"),
        ("HELO mx", "250"),
        ("RCPT TO:<a@example.com>", "503"),
        ("MAIL TO:<a@example.com>", "501"),
        ("MAIL FROM:<> SIZE=big", "501"),
        ("MAIL FROM:<>", "250"),
        ("MAIL FROM:<>", "503"),
        ("XFORWARD ADDR=192.0.2.1", "503"),
        ("RCPT TO:<>", "501"),
        ("DATA", "503"),
        ("NOOP " + "x" * 300_000, "500"),
        ("STARTTLS", "502"),
        ("AUTH PLAIN", "500"),
        ("VRFY <(", "252"),
        ("HELP", "250"),
        ("NOOP", "250"),
        ("QUIT", "221"),
    ]:
        assert (line[:30], (await mta.say(line))[:3]) == (line[:30], code)


async def test_a_client_that_does_not_speak_smtp_is_sent_away(proxy):
    mta = await proxy.inbound.connect()
    mta.writer.write(b"what\r\n" * 20)
    assert [(await mta.hear())[:3] for _ in range(21)] == ["500"] * 19 + ["421", ""]


async def test_a_client_inherits_nothing_from_the_one_before(proxy, hop):
    first = await proxy.inbound.connect()
    await first.say("XFORWARD ADDR=192.0.2.1")
    await first.begin()
    first.writer.close()
    await until(lambda: proxy.gate.connections == 0)
    second = await proxy.inbound.dial()
    assert (await second.hear()).startswith("220 ")
    assert [(await second.say(line))[:3] for line in ("DATA", "MAIL FROM:<>", "HELO mx")] == [
        "503",
        "503",
        "250",
    ]
    assert (await second.send()).startswith("250")
    assert [message.xforward for message in hop.messages] == [[]]


@pytest.mark.parametrize(("before_queue", "originals"), [(False, ("sales@example.com",)), (True, ())])
async def test_the_service_hears_of_the_client_and_after_the_queue_of_orcpt(start, before_queue, originals):
    proxy = await start(inbound={"before_queue": before_queue})
    mta = await proxy.inbound.connect()
    recipient = "RCPT TO:<user@example.com> ORCPT=rfc822;sales@example.com"
    message = "Received: by mx\r\n\tfor <sales@example.com>; Sat, 2 Jan 2027\r\n\r\n."
    for line in ("XFORWARD ADDR=192.0.2.1", "MAIL FROM:<>", recipient, "DATA", message):
        assert (await mta.say(line)).startswith(("250", "354"))
    assert [(x.client, x.originals) for x in proxy.service.envelopes] == [("192.0.2.1", originals)]
