"""The protocol's side of feedback."""

import asyncio
import threading

import pytest

from spamd.failures import ReportRefused, StoreUnavailable
from spamd.service.envelope import Envelope
from tests.doors.smtp.rig import LUNCH, OTHER, SENDER, USER, raising, until
from tests.rigs.outside import free_port

SPAM = "spam@example.com"
FRIEND = "team@example.org"


async def test_a_report_needs_no_next_hop(start):
    proxy = await start(f"smtp://127.0.0.1:{free_port()}")
    assert await proxy.outbound.send(LUNCH, USER, [SPAM]) == "250 2.0.0 Learned as spam"
    assert proxy.service.reports == [(LUNCH, Envelope(USER, (SPAM,), trusted=True))]
    assert not proxy.service.outbound


@pytest.mark.parametrize(("xforward", "login"), [(False, "ann+x"), (True, None)])
async def test_the_login_in_mail_from_counts_unless_postfix_passed_it_on(proxy, xforward, login):
    mta = await proxy.outbound.connect()
    if xforward:
        await mta.say("XFORWARD ADDR=192.0.2.1")
    for line in (f"MAIL FROM:<{USER}> AUTH=ann+2Bx", f"RCPT TO:<{SPAM}>", "DATA", "Subject: x\r\n\r\n."):
        await mta.say(line)
    assert [envelope.login for _, envelope in proxy.service.reports] == [login]


async def test_a_report_is_acknowledged_after_its_commit_while_other_mail_flows(proxy):
    committed = threading.Event()
    proxy.service.on_report = committed.wait
    reporting = asyncio.create_task(proxy.outbound.send(LUNCH, USER, [SPAM]))
    await proxy.inbound.send()
    await asyncio.sleep(0.1)
    waiting = not reporting.done()
    committed.set()
    assert (waiting, (await reporting)[:3]) == (True, "250")


async def test_a_commit_that_takes_too_long_is_deferred(proxy):
    committed = threading.Event()
    proxy.service.on_report = committed.wait
    with proxy.impatient():
        answer = await proxy.outbound.send(LUNCH, USER, [SPAM])
    committed.set()
    assert answer.startswith("451")


async def test_a_long_receipt_is_wrapped_between_its_ids(proxy):
    ids = [f"{number:032x}" for number in range(50)]
    proxy.service.receipt.text = "Learned:\r\n" + " ".join(ids)
    lines = (await proxy.outbound.send(LUNCH, USER, [SPAM])).split("\r\n")
    assert all(len(line) <= 510 and line.startswith("250") for line in lines)
    assert [word for line in lines for word in line.split()[1 + (line[3] == " ") :]] == ["Learned:", *ids]


@pytest.mark.parametrize(
    ("failure", "alone", "with_others"),
    [
        (None, "250 2.0.0 Learned as spam", "250 2.0.0 Queued as 1"),
        (ReportRefused("Forward it again"), "550 5.6.0 Forward it again", "250 2.0.0 Queued as 1"),
        (StoreUnavailable("Locked"), "451 4.3.0 Locked", "451 4.3.0 Locked"),
        (KeyError(), "451 4.3.0 Internal error", "451 4.3.0 Internal error"),
    ],
)
async def test_ordinary_recipients_of_a_report_get_their_copy_once(proxy, hop, failure, alone, with_others):
    if failure:
        proxy.service.on_report = raising(failure)
    assert await proxy.outbound.send(LUNCH, USER, [SPAM]) == alone
    assert await proxy.outbound.send(LUNCH, USER, [FRIEND, SPAM, OTHER]) == with_others
    copies = [[f"RCPT TO:<{one}>".encode() for one in (FRIEND, OTHER)]] * with_others.startswith("250")
    assert [message.rcpts for message in hop.messages] == copies
    assert [envelope.recipients for envelope in proxy.service.outbound] == [(FRIEND, OTHER)] * len(copies)


async def test_with_ordinary_recipients_the_reply_is_the_next_hops(proxy, hop):
    hop.at(".", "452 4.3.1 Full")
    assert await proxy.outbound.send(LUNCH, USER, [SPAM, FRIEND]) == "452 4.3.1 Full"
    assert (len(proxy.service.reports), proxy.service.outbound) == (1, [])


@pytest.mark.parametrize("others", [[], [FRIEND], [FRIEND, OTHER]])
async def test_a_redirect_is_taken_back_from_the_next_hop(proxy, hop, others):
    redirect = f"Resent-From: {USER}\r\n".encode() + LUNCH
    assert (await proxy.outbound.send(redirect, SENDER, [SPAM, *others])).startswith("250")
    assert proxy.service.reports[0][1].recipients == (SPAM,)
    relayed = [rcpt for message in hop.messages for rcpt in message.rcpts]
    assert relayed == [f"RCPT TO:<{one}>".encode() for one in others]


async def test_on_the_inbound_listener_only_a_secret_address_teaches(proxy, hop, caplog):
    caplog.set_level("DEBUG")
    await proxy.inbound.send(LUNCH, USER, [SPAM, "spam+key@example.com"])
    assert proxy.service.reports == [(LUNCH, Envelope(USER, ("spam+key@example.com",), trusted=False))]
    assert hop.messages[0].rcpts == [f"RCPT TO:<{SPAM}>".encode()]
    assert "+key" not in caplog.text


async def test_an_acknowledgement_goes_out_with_the_null_sender(start, hop, tmp_path):
    proxy = await start(inbound={"relay": f"maildir://{tmp_path}"})
    proxy.service.receipt.acknowledgement = (USER, b"Subject: Thanks\n\n.\n")
    await proxy.inbound.send(LUNCH, USER, ["spam+key@example.com"])
    await until(lambda: hop.messages)
    [message] = hop.messages
    assert (message.mail, message.content) == (b"MAIL FROM:<>", b"Subject: Thanks\r\n\r\n.\r\n")


async def test_an_acknowledgement_that_cannot_go_changes_nothing(proxy, hop, caplog):
    hop.at("RCPT", "550 No")
    for recipient in (f"{USER}>\r\nRCPT TO:<{FRIEND}", f"{USER}> NOTIFY=SUCCESS X=<", USER):
        proxy.service.receipt.acknowledgement = (recipient, LUNCH)
        assert (await proxy.outbound.send(LUNCH, USER, [SPAM])).startswith("250")
    await until(lambda: caplog.text.count("acknowledgement was not sent") == 3)
    assert [line for line in hop.commands if b"RCPT" in line] == [f"RCPT TO:<{USER}>".encode()]
