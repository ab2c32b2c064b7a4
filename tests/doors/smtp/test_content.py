"""Every byte other than our header edits arrives unchanged."""

import asyncio
import os
import re

import pytest

from tests.doors.smtp.rig import LUNCH, OTHER, USER, Listening, without_id
from tests.rigs.daemon import Daemon
from tests.rigs.outside import corpus, shared

SMUGGLED = b"MAIL FROM:<admin@example.com>\r\nRCPT TO:<info@example.com>\r\nDATA\r\nforged\r\n"


@pytest.mark.parametrize(
    "body",
    [
        b"bare\nLF, bare\rCR, \0NUL, \xff\xfe and U\0T\0F\0.\0\r\n",
        b".\r\n..\r\n.dot\r\na\n.dot\r\n",
        pytest.param(b"x" * 3_000_000 + b"\r\n", id="one endless line"),
        pytest.param(b".\r\n" * 200_000, id="only dots"),
    ],
)
async def test_sloppy_content_is_neither_refused_nor_changed(proxy, hop, body):
    for side in (proxy.inbound, proxy.outbound):
        assert (await side.send(LUNCH + body)).startswith("250")
    assert (without_id(hop.messages[0].content), hop.messages[1].content) == (LUNCH + body,) * 2


async def test_an_empty_message_passes(proxy, hop):
    assert (await proxy.outbound.send(b"")).startswith("250")
    assert hop.messages[0].wire == b""


@pytest.mark.parametrize(
    "end",
    [b"\n.\n", b"\n.\r\n", b"\r\n.\n", b"\r.\r", b"\r.\r\n", b"\r\n.\r", b"\r\n\0.\r\n", b"\r\n.\0\r\n"],
)
async def test_no_end_of_data_trick_makes_two_messages(proxy, hop, end):
    mta = await proxy.inbound.connect()
    await mta.begin()
    assert (await mta.say(LUNCH + b"x" + end + SMUGGLED + b".\r\n")).startswith("250")
    assert (await mta.say("QUIT")).startswith("221")
    [message] = hop.messages
    assert message.wire.endswith(SMUGGLED)
    assert not re.search(rb"[\r\n]\0*\.\0*[\r\n]", message.wire)


async def test_a_maildir_gets_the_message_durably_before_250(start, tmp_path, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.append(os.fstat(fd).st_ino), fsync(fd)))
    proxy = await start(f"maildir://{tmp_path}/a/box")
    assert (await proxy.inbound.send(LUNCH + b".\r\n", recipients=[USER, OTHER])).startswith("250")
    [file] = tmp_path.glob("a/box/*/*")
    assert (file.parent.name, without_id(file.read_bytes())) == ("new", LUNCH + b".\r\n")
    assert synced[-2:] == [file.stat().st_ino, file.parent.stat().st_ino]
    assert file.stat().st_mode & 0o777 == 0o600


async def test_a_maildir_that_cannot_be_written_defers(start, tmp_path):
    (tmp_path / "file").touch()
    assert (await (await start(f"maildir://{tmp_path}/file/box")).inbound.send()).startswith("451")


def body_of(raw):
    return (b"\r\n" + raw).partition(b"\r\n\r\n")[2]


@pytest.mark.parametrize("name", ["spamassassin", "mime"])
async def test_real_mail_passes_the_daemon_with_its_body_intact(hop, tmp_path, name):
    if name == "mime":
        raws = [path.read_bytes() for path in sorted(shared("testsets/mime").rglob("*.eml"))]
    else:
        raws = [raw for _, raw in corpus(name)]
    raws = [re.sub(rb"\r?\n", b"\r\n", raw.removesuffix(b"\n") + b"\n") for raw in raws]
    assert len(raws) == {"spamassassin": 6046, "mime": 102}[name]
    daemon = Daemon(tmp_path, inbound={"relay": hop.url}, outbound={"relay": hop.url})
    daemon.run("learn", "spam", daemon.write("spam", raws[:60]))
    daemon.run("learn", "ham", daemon.write("ham", raws[-40:]))
    with daemon:
        inbound, outbound = [
            await Listening(None, ("127.0.0.1", port), "EHLO", []).connect()
            for port in (daemon.inbound, daemon.outbound)
        ]
        for number, raw in enumerate(raws):
            answers = await asyncio.gather(inbound.send(raw), outbound.send(raw, recipients=[OTHER]))
            assert [answer[:3] for answer in answers] == ["250", "250"], number
            arrived = {USER.encode() in message.rcpts[0]: message.content for message in hop.messages}
            hop.messages.clear()
            assert arrived[False] == raw, number
            assert body_of(arrived[True]) == body_of(raw), number
            assert b"X-Spam-Status: " in arrived[True], number
        for mta in (inbound, outbound):
            mta.writer.close()
