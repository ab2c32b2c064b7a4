"""SpamAssassin's own spamc, and aiospamc for compression, which Debian's spamc lacks."""

import re
import subprocess

import aiospamc
import pytest

from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, parse
from tests.rigs.outside import program

SPAM, HAM = letters.pitch(1), letters.ham(1)


def spamc(door, raw, *options, fall_back=False):
    command = [program("spamc"), "-F", "/dev/null", "-d", "127.0.0.1", "-p", str(door.port), *options]
    command += [] if fall_back else ["-x"]
    done = subprocess.run(command, input=raw, capture_output=True, timeout=120)
    return done.returncode, done.stdout


def without_id(raw):
    return re.sub(rb"X-Spam-Id: \w+", b"", raw)


def test_ping(start):
    assert spamc(start()[1], b"", "-K") == (0, b"SPAMD/1.5 0\n")


def test_check_prints_the_score_and_exits_1_for_spam(start):
    site, door = start()
    for raw, code in ((SPAM, 1), (HAM, 0)):
        status, printed = spamc(door, raw, "-c", "-u", USER)
        assert (status, printed[-5:]) == (code, b"/5.0\n")
        assert float(printed[:-5]) == pytest.approx(site.verdict(raw).score, abs=0.06)


def test_symbols_and_reports(start):
    _, door = start()
    assert spamc(door, SPAM, "-y") == (0, b"SPAMD_SPAM,SPAMD_REPORTED")
    assert b"/5.0\nX-Spam-Flag: YES\n" in spamc(door, SPAM, "-r")[1]
    assert spamc(door, HAM, "-r") == (0, b"")
    assert b"X-Spam-Status: No" in spamc(door, HAM, "-R")[1]


@pytest.mark.parametrize("options", [(), ("--headers",)])
@pytest.mark.parametrize(
    "raw",
    [
        b"X-Spam-Flag: NO\r\n" + SPAM,
        b"From awards@example.net Mon Jan  4 09:00:00 2027\n" + SPAM.replace(b"\r\n", b"\n"),
        b"Subject: mixed line ends\n\r\nfirst\n\nsecond",
        HAM + b"A line of many.\r\n" * 100_000,
    ],
    ids=["crlf", "mbox", "mixed", "large"],
)
def test_the_message_comes_back_as_the_proxy_would_deliver_it(start, raw, options):
    site, door = start()
    code, tagged = spamc(door, raw, "-u", USER, "-s", "9000000", *options)
    assert code == 0 and without_id(tagged) == without_id(site.deliver(raw))


@pytest.mark.parametrize("user", ["User+lists@Example.com", "user"])
def test_a_later_forward_matches_for_the_user_and_nobody_else(start, user):
    site, door = start()
    delivered = spamc(door, HAM, "-u", user)[1]
    mail_id = parse(delivered)["X-Spam-Id"]
    assert mail_id not in site.report(letters.attached(delivered), sender=COLLEAGUE).text
    assert mail_id in site.report(letters.inline(delivered)).text


def test_tell_learns_once_and_forgets(start):
    site, door = start()
    assert spamc(door, HAM, "-u", "user", "-L", "ham")[1] == b"Message successfully un/learned\n"
    assert spamc(door, HAM, "-u", "user", "-L", "ham")[1] == b"Message was already un/learned\n"
    assert site.lessons() == {"spam": 1, "ham": 1}
    assert spamc(door, HAM, "-u", "user", "-L", "forget")[1] == b"Message successfully un/learned\n"
    assert site.lessons() == {"spam": 1}


def test_tell_fails_and_teaches_nothing_unless_it_is_on(start):
    site, door = start(tell=False)
    assert spamc(door, HAM, "-L", "ham")[0] != 0
    assert site.lessons() == {"spam": 1}


def test_spamc_keeps_a_message_past_the_size_limit(start):
    _, door = start(limits={"message_size": 1024})
    raw = HAM + b"A line of many.\r\n" * 20_000
    assert spamc(door, raw, fall_back=True) == (0, raw)


async def test_aiospamc_with_compression(start):
    site, door = start()
    place = {"host": "127.0.0.1", "port": door.port}
    asking = {"user": USER, "compress": True, **place}
    assert (await aiospamc.ping(**place)).message == "PONG"
    for ask in (aiospamc.check, aiospamc.symbols, aiospamc.report, aiospamc.report_if_spam, aiospamc.headers):
        assert (await ask(SPAM, **asking)).headers.spam.value is True
        assert (await ask(HAM, **asking)).headers.spam.value is False
    large = HAM + b"A line of many.\r\n" * 200_000
    assert (await aiospamc.process(large, **asking)).body.endswith(large)
    told = await aiospamc.tell(HAM, "ham", set_action="local", **asking)
    assert told.headers.did_set.local and site.lessons()["ham"] == 1
