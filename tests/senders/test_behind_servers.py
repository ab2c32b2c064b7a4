"""The daemon checks senders behind real mail servers, with no other verifier."""

import contextlib
import re
import smtplib
import subprocess
import sys

import pytest

from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.exim import Exim
from tests.rigs.letters import COLLEAGUE, PITCH, USER
from tests.rigs.name_server import NameServer, host, txt
from tests.rigs.opendkim import OpenDkim
from tests.rigs.outside import PROJECT, eventually, free_port, program
from tests.rigs.postfix import PASSWORD, Postfix
from tests.rigs.snippets import swapped, take
from tests.senders.asking import NOTE

SERVER, STRANGER, ANN = "127.0.0.10", "127.0.0.66", "ann@example.org"
BACKUP = "127.0.0.20"
FORGED = b"Authentication-Results: mx.example.com; dkim=pass header.d=example.org\r\n"
RECORDS = [
    txt("example.org", f"v=spf1 ip4:{SERVER} -all"),
    txt("_dmarc.example.org", "v=DMARC1; p=reject"),
    txt("early.example", "v=spf1 -all"),
    host("out.example.org", SERVER),
    txt("example.com", "v=spf1 -all"),
    "mx-host=example.com,backup.example.net,20",
    f"address=/backup.example.net/{BACKUP}",
]
LISTS = {"addresses.example:ip4set": [STRANGER, BACKUP], "domains.example:dnset": ["bad.example"]}
POLICY = {"allow": ["example.org"], "authserv_id": "mx.example.com"}


@pytest.fixture(scope="module")
def signer(tmp_path_factory):
    return OpenDkim(tmp_path_factory.mktemp("keys"), "example.org", "example.com")


@pytest.fixture(scope="module")
def dns(signer):
    with NameServer(*RECORDS, *signer.records, lists=LISTS) as dns:
        yield dns


def before_lmtp(daemon):
    transport = f"virtual_transport = lmtp:inet:127.0.0.1:{daemon.inbound}"
    return Postfix(main=f"{transport}\nlmtp_send_xforward_command = yes")


@contextlib.contextmanager
def mail_server(kind, daemon):
    """A function that sends a message from an address, and gives it as it was delivered."""
    door = {"listen": f"127.0.0.1:{(port := free_port())}"}
    if kind == "exim":
        daemon.configure(spamc=door)
        server = Exim({7830: port, 10027: daemon.outbound})
    elif kind == "milter":
        daemon.configure(milter=door)
        server = Postfix(main=f"smtpd_milters = inet:{door['listen']}")
    elif kind == "lmtp":
        daemon.configure(inbound={"protocol": "lmtp"})
        server = before_lmtp(daemon)
    else:
        server = Postfix(f"{kind}.master.cf").behind(daemon)

    def deliver(raw, client):
        port = server.port if kind == "exim" else server.smtp
        with smtplib.SMTP("127.0.0.1", port, "out.example.org", 120, (client, 0)) as smtp:
            smtp.sendmail(ANN, [USER], raw)
        return letters.parse(take(daemon.folder / "inbox") if kind == "lmtp" else server.take())

    with daemon, server:
        yield deliver


def checks(message):
    (field,) = message.get_all("X-Spam-Checks")
    return set(field.split("; "))


def is_allowed(message):
    return "reason=allowed" in message["X-Spam-Status"]


@pytest.mark.parametrize("kind", ["after-queue", "before-queue", "milter", "exim", "lmtp"])
def test_a_proven_sender_is_allowed_and_a_forger_is_not(kind, dns, signer, tmp_path):
    lists = {"address_lists": ["addresses.example"], "domain_lists": ["domains.example"]}
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.address], **lists}, policy=POLICY)
    with mail_server(kind, daemon) as deliver:
        direct = deliver(NOTE, SERVER)
        assert is_allowed(direct)
        assert checks(direct) == {
            *("spf=pass example.org", "iprev=pass", "dkim=none", "dmarc=pass example.org"),
            *("addresses.example=clear", "domains.example=clear"),
        }

        clone = letters.letter("Invoice", "Pay at http://www.bad.example/", ANN)
        forged = deliver(FORGED + b"X-Spam-Checks: dkim=pass example.org\r\n" + clone, STRANGER)
        assert not is_allowed(forged)
        assert checks(forged) == {
            *("spf=fail example.org", "iprev=fail", "dkim=none", "dmarc=fail example.org"),
            *("addresses.example=client", "domains.example=link"),
        }

        long = letters.letter("Minutes", ".A line  of text \nFrom here\n" * 9000, ANN)
        for raw, key, form in ((NOTE, "rsa", "simple/simple"), (long, "ed25519", "relaxed/relaxed")):
            signed = signer.sign(raw, kind=key, form=form)
            forwarded = deliver(signed, STRANGER)
            assert is_allowed(forwarded) and "dmarc=pass example.org" in checks(forwarded)
            damaged = deliver(signed + b"Our bank has changed.\r\n", STRANGER)
            assert not is_allowed(damaged) and "dkim=fail example.org" in checks(damaged)

        assert checks(deliver(NOTE, BACKUP)) == {"domains.example=clear"}
        assert is_allowed(deliver(signer.sign(NOTE), BACKUP))
    (why,) = daemon.json("explain", forged["X-Spam-Id"].strip())
    assert set(why["checks"]) == checks(forged)
    assert b"dmarc=fail example.org" in daemon.run("explain", forged["X-Spam-Id"].strip()).stdout


@pytest.mark.parametrize("kind", ["after-queue", "before-queue", "milter"])
def test_forged_results_allow_nothing_where_the_mta_leaves_them_in(kind, tmp_path):
    hop = b"Received: from out.example.org (out.example.org [192.0.2.1]) by mx.example.com\r\n"
    with mail_server(kind, Daemon(tmp_path, policy=POLICY)) as deliver:
        for client in ("127.0.0.1", STRANGER):
            message = deliver(FORGED + hop + NOTE, client)
            assert message["Authentication-Results"] and not is_allowed(message)


def test_a_colleague_who_logs_in_from_home_fails_no_check_by_lmtp(dns, tmp_path):
    checking = {"resolvers": [dns.address], "address_lists": ["addresses.example"]}
    daemon = Daemon(tmp_path, dns=checking, domains=["example.com"], inbound={"protocol": "lmtp"})
    claim = f"Received: from a (a [{STRANGER}]) by mx.example.com (Postfix) with ESMTPSA id 1\r\n".encode()
    found = []
    with daemon, before_lmtp(daemon) as postfix:
        for port in (postfix.submission, postfix.smtp):
            with smtplib.SMTP("127.0.0.1", port, "laptop", 120, (STRANGER, 0)) as smtp:
                if port == postfix.submission:
                    smtp.login(COLLEAGUE, PASSWORD)
                smtp.sendmail(COLLEAGUE, [USER], claim + letters.letter("Lunch", "Noon?", COLLEAGUE))
            found.append(letters.parse(take(tmp_path / "inbox")))
    own, forged = found
    assert checks(own) == {"auth=pass"} and own["X-Spam-Status"].startswith("No")
    assert checks(forged) >= {"spf=fail example.com", "addresses.example=client"}


@pytest.mark.parametrize("kind", ["after-queue", "before-queue"])
def test_what_a_user_sends_spares_its_answer_its_bounce_and_its_addressee(kind, dns, tmp_path):
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.address]}, domains=["example.com"])
    with Postfix(f"{kind}.master.cf").behind(daemon) as postfix, daemon:

        def is_tagged(raw, client=STRANGER, sender=ANN):
            with smtplib.SMTP("127.0.0.1", postfix.smtp, "out.example.org", 120, (client, 0)) as smtp:
                smtp.sendmail(sender, [USER], raw)
            return letters.parse(postfix.take())["X-Spam-Status"].startswith("Yes")

        def naming(message_id):
            answer = letters.letter("Offer", PITCH, "desk@example.net", In_Reply_To=message_id)
            text = f"550 User unknown\n\n--- The message's header ---\nMessage-ID: {message_id}\n\n{PITCH}"
            bounce = letters.letter("Mail delivery failed", text, "Mailer-Daemon@mx.example.net")
            return [is_tagged(answer, sender="desk@example.net"), is_tagged(bounce, sender="")]

        pitch = letters.letter("Offer", PITCH, ANN)
        assert is_tagged(pitch, SERVER)
        assert postfix.submit(letters.letter("Lunch", "Noon?", USER, ANN), to=[ANN])[0] == 250
        sent = letters.parse(postfix.take("outside"))["Message-ID"]
        assert eventually(lambda: not is_tagged(pitch, SERVER)) and is_tagged(pitch)
        assert (naming(sent), naming("<guess@example.com>")) == ([False, False], [True, True])


def test_a_message_too_large_for_the_milter_does_not_fail_dkim(dns, signer, tmp_path):
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.address]}, limits={"message_size": 100_000})
    with mail_server("milter", daemon) as deliver:
        message = deliver(signer.sign(letters.letter("Minutes", "A line\n" * 50_000, ANN)), SERVER)
    assert checks(message) == {"spf=pass example.org", "iprev=pass", "dmarc=pass example.org"}


def test_the_guide_for_leaving_rspamd_keeps_mail_signed(dns, signer, tmp_path):
    signing, milter = free_port(), free_port()
    own = {8891: signing, 10029: milter, "inet:127.0.0.1:7357, ": "", "Selector dkim": "Selector rsa"}
    own["/etc/dkimkeys/example.com.key"] = signer.key_file("rsa")
    guide = swapped((PROJECT / "docs/migrating.md").read_text(), own)
    settings, main = re.findall(r"^```\n((?:Mode|smtpd_milters) .*?)^```", guide, re.M | re.S)
    (tmp_path / "opendkim.conf").write_text(settings + "RequireSafeKeys no\nInternalHosts 192.0.2.1\n")
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.address]}, milter={"listen": f"127.0.0.1:{milter}"})
    with contextlib.ExitStack() as stack:
        command = [program("opendkim"), "-f", "-x", tmp_path / "opendkim.conf"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        postfix = stack.enter_context(Postfix(main=main))
        stack.enter_context(daemon)
        note = letters.letter("Lunch", "Noon?", USER, ANN)
        eventually(lambda: postfix.submit(note, to=[ANN])[0] == 250)
        assert postfix.send(postfix.take("outside").replace(b"\n", b"\r\n"), USER)[0] == 250
        assert checks(letters.parse(postfix.take())) >= {"dkim=pass example.com"}


def test_a_pipe_gets_dkim_and_takes_no_client_from_the_message(dns, signer, tmp_path):
    hop = f"Received: from out.example.org (out.example.org [{SERVER}]) by mx.example.com\r\n".encode()
    daemon = Daemon(
        tmp_path, dns={"resolvers": [dns.address]}, local={"listen": f"{tmp_path}/s"}, policy=POLICY
    )
    with daemon:
        for raw in (signer.sign(NOTE), NOTE):
            piped = (f"Return-Path: <{ANN}>\r\n".encode() + hop + raw).replace(b"\r\n", b"\n")
            tagged = daemon.run("filter", "--user", USER, stdin=piped).stdout
            assert is_allowed(letters.parse(tagged)) == (raw != NOTE)


def test_lookups_start_at_mail(dns, tmp_path):
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.address]})
    with daemon, smtplib.SMTP("127.0.0.1", daemon.inbound, "mx.example.com") as smtp:
        smtp.ehlo()
        smtp.docmd("XFORWARD", f"ADDR={SERVER} HELO=out.example.org")
        smtp.mail("ann@early.example")
        assert eventually(lambda: "early.example" in dns.asked)


def test_mail_is_delivered_as_without_checks_when_the_resolver_is_silent(dns, signer, tmp_path):
    daemon = Daemon(tmp_path, dns={"resolvers": [dns.silent_address]}, policy=POLICY)
    with mail_server("before-queue", daemon) as deliver:
        message = deliver(signer.sign(NOTE), STRANGER)
    assert message["X-Spam-Status"].startswith("No") and "X-Spam-Checks" not in message
    assert "ERROR" not in daemon.log


def test_without_resolvers_no_dns_library_is_imported():
    program = """import sys, spamd.daemon.worker, spamd.doors.milter.door, spamd.doors.spamc.door
import spamd.setup.doctor
spamd.doors.listening.gate.Gate(spamd.config.settings.Settings())
sys.exit(bool({"dns", "dkim", "spf", "spamd.senders"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
