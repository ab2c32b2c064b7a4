"""The set-ups of docs/postfix.md, run by a real Postfix with the real daemon."""

import re

import pytest
import trustme

from tests.guides.postfix.set_ups import AFTER, BEFORE, FRIEND, WEBMAIL
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import COLLEAGUE, USER, pitch
from tests.rigs.outside import eventually
from tests.rigs.postfix import SNIPPETS, STRANGER, Postfix


def received(postfix, raw, name="user"):
    assert postfix.send(raw, to=[f"{name}@example.com"])[0] == 250, postfix.log
    return postfix.take(name).replace(b"\n", b"\r\n")


def is_tagged(raw):
    return letters.parse(raw)["Subject"].startswith("[SPAM] ")


def learned(postfix, daemon, count=1):
    postfix.settle()
    return daemon.log.count("report from=") == count


@pytest.mark.parametrize("recipients", ["virtual", "local"])
@pytest.mark.parametrize("mode", [AFTER, BEFORE])
def test_a_forwarded_miss_gets_the_next_copy_tagged(site, mode, recipients):
    postfix, daemon = site(mode, WEBMAIL[mode], recipients=recipients)
    assert "warning" not in postfix.run("postconf", "-n")
    miss = received(postfix, pitch(1))
    assert not is_tagged(miss)

    # Only a logged-in user can reach the feedback addresses, and typing errors are still refused.
    report = letters.attached(miss)
    assert postfix.send(report, USER, ["spam@example.com"])[0] == 550
    assert postfix.submit(report, login=None)[0] == 554
    assert postfix.submit(report, to=["spma@example.com"])[0] == 550

    assert postfix.submit(report)[0] == 250
    assert learned(postfix, daemon)
    assert letters.parse(miss)["X-Spam-Id"] in daemon.log.partition("report from=")[2]
    tagged = received(postfix, pitch(2))
    assert is_tagged(tagged)
    assert not is_tagged(received(postfix, pitch(3), "colleague"))

    # Webmail takes the report back.
    postfix.sendmail(letters.attached(miss, to="ham@example.com"), to=["ham@example.com"])
    eventually(lambda: learned(postfix, daemon, 2))
    assert not is_tagged(received(postfix, pitch(4)))

    assert postfix.submit(letters.ham(1), to=[FRIEND], options=["AUTH=<>", "RET=HDRS"])[0] == 250
    sent = postfix.take("outside")
    assert sent.endswith(letters.ham(1).replace(b"\r\n", b"\n"))
    assert b"X-Spam" not in sent
    postfix.settle()
    assert not postfix.mailbox() + postfix.mailbox("outside") + postfix.mailbox("postmaster")


@pytest.mark.parametrize("mode", [AFTER, BEFORE])
def test_reports_in_other_forms(site, mode):
    postfix, daemon = site(mode)

    # A redirect keeps the spammer as its sender. It teaches, and an empty one causes no bounce.
    resent = f"Resent-From: {USER}\r\nResent-To: spam@example.com\r\n".encode()
    assert postfix.submit(resent + received(postfix, pitch(1)), sender=STRANGER)[0] == 250
    assert learned(postfix, daemon)
    assert is_tagged(received(postfix, pitch(2)))
    assert postfix.submit(resent + b"\r\n", sender=STRANGER)[0] == 250
    postfix.settle()
    assert not postfix.mailbox("outside")

    # The login decides who reports, whatever the sender claims. A copy goes to the others once.
    report = letters.attached(received(postfix, letters.spam(1), "colleague"))
    assert postfix.submit(report, to=["spam@example.com", FRIEND], login=COLLEAGUE)[0] == 250
    postfix.settle()
    assert f"report from={COLLEAGUE}" in daemon.log
    assert len(postfix.mailbox("outside")) == 1

    # The user hears why a report was of no use: at once, or by a bounce.
    code, text = postfix.submit(letters.letter("spam", "This is spam.", USER))
    assert "Nothing to learn from" in (text if mode == BEFORE else postfix.take().decode())
    assert code == (550 if mode == BEFORE else 250)


def test_mail_to_an_alias_can_be_reported_by_its_reader(site):
    postfix, daemon = site(AFTER, main="virtual_alias_maps = inline:{info@example.com=user@example.com}")
    assert postfix.send(pitch(1), to=["info@example.com"])[0] == 250
    assert postfix.submit(letters.inline(postfix.take("user")))[0] == 250
    assert learned(postfix, daemon)
    assert "unmatched" not in daemon.log
    assert postfix.send(pitch(2), to=["info@example.com"])[0] == 250
    assert is_tagged(postfix.take("user"))


def test_spam_is_refused_before_the_queue_except_for_the_postmaster(site):
    settings = {"inbound": {"before_queue": True}, "policy": {"refuse_above": 5, "block": ["example.net"]}}
    postfix, _ = site(BEFORE, settings=settings)
    assert postfix.send(pitch()) == (550, "5.7.1 Refused as spam")
    assert is_tagged(received(postfix, pitch(), "postmaster"))


@pytest.mark.parametrize("mode", [AFTER, BEFORE])
def test_mail_waits_while_the_daemon_is_down(site, mode):
    postfix, daemon = site(mode)
    daemon.stop()
    assert postfix.send(pitch())[0] == (451 if mode == BEFORE else 250)
    if mode == AFTER:
        eventually(lambda: "status=deferred" in postfix.log)
        daemon.start()
        postfix.run("postqueue", "-f")
        assert b"X-Spam-Status" in postfix.take()


def test_the_outbound_listener_on_a_unix_socket(tmp_path):
    postfix, daemon = Postfix(AFTER, "unix-socket.master.cf"), Daemon(tmp_path)
    path = postfix.replace["/run/spamd-filter/outbound.sock"] = postfix.folder / "outbound.sock"
    postfix.behind(daemon)
    daemon.configure(outbound={"listen": str(path), "socket_group": "postfix"})
    with postfix, daemon:
        assert (path.group(), path.stat().st_mode & 0o777) == ("postfix", 0o660)
        assert postfix.submit(letters.attached(received(postfix, pitch(1))))[0] == 250
        assert is_tagged(received(postfix, pitch(2)))
        assert postfix.submit(letters.ham(1), to=[FRIEND])[0] == 250
        assert b"X-Spam" not in postfix.take("outside")


@pytest.mark.parametrize(("mode", "recipients"), [(AFTER, "virtual"), (BEFORE, "local")])
def test_a_secret_address_teaches_on_port_25(site, mode, recipients):
    settings = {"feedback": {"secret_addresses": True}}
    table = {"/etc/postfix/": f"{SNIPPETS}/"}
    postfix, daemon = site(
        mode, "secret-addresses.main.cf", recipients=recipients, settings=settings, replace=table
    )
    key = re.search(r"\+([a-z2-7]{26})@", daemon.run("key", "add", USER).stdout.decode())[1]
    report = letters.attached(received(postfix, pitch(1)))
    for unknown in ("spam@example.com", "spam+short@example.com"):
        assert postfix.send(report, USER, [unknown])[0] == 550
    assert postfix.send(report, USER, [f"spam+{key}@example.com"])[0] == 250
    assert learned(postfix, daemon)
    assert is_tagged(received(postfix, pitch(2)))
    assert key not in daemon.log
    assert not postfix.mailbox("postmaster")


@pytest.mark.parametrize("mode", [AFTER, BEFORE])
@pytest.mark.parametrize("outbound", [False, True])
def test_a_way_back_that_filters_again_is_noticed_and_loses_nothing(site, mode, outbound):
    back, listener = (10028, 10027) if outbound else (10026, 10025)
    again = f"content_filter=spamd:[127.0.0.1]:{listener}"
    again = again if mode == AFTER else f"smtpd_proxy_filter=127.0.0.1:{listener}"
    mistake = f"127.0.0.1:{back} inet n - n - - smtpd -o mynetworks=127.0.0.0/8 -o {again}"
    postfix, daemon = site(mode, master=mistake, settings={"workers": 2})
    code, text = postfix.submit(pitch(), to=[USER]) if outbound else postfix.send(pitch())
    if mode == AFTER:
        eventually(lambda: re.search(r"status=deferred .*Mail loop", postfix.log))
        assert "status=bounced" not in postfix.log
    else:
        assert (code, text[:15]) == (451, "4.4.6 Mail loop")
    assert "mail loop" in daemon.log


def test_one_recipient_per_message_suits_an_lmtp_next_hop(tmp_path):
    """The LMTP next hop is a second daemon, which delivers to a Maildir."""
    postfix, daemon = Postfix(AFTER, "one-recipient.main.cf"), Daemon(tmp_path)
    last = Daemon(tmp_path / "last", inbound={"protocol": "lmtp"})
    postfix.behind(daemon)
    daemon.configure(inbound={"relay": f"lmtp://127.0.0.1:{last.inbound}"})
    with postfix, daemon, last:
        assert postfix.send(pitch(), to=[USER, COLLEAGUE])[0] == 250
        postfix.settle()
        assert len(list(last.folder.glob("inbox/new/*"))) == 2
        assert "452" not in re.findall(r"said: (\d+)", postfix.log)


def test_postfix_and_spamd_verify_each_other(tmp_path):
    postfix, daemon, authority = Postfix(AFTER), Daemon(tmp_path), trustme.CA()
    ca, chain = postfix.folder / "ca.pem", postfix.folder / "chain.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1", "mx.example.com").private_key_and_cert_chain_pem.write_to_path(chain)
    postfix.replace |= {
        "smtp_tls_security_level=none": "smtp_tls_security_level=secure -o smtp_tls_secure_cert_match="
        f"mx.example.com -o smtp_tls_CAfile={ca} -o smtp_tls_chain_files={chain}",
        "smtpd_tls_security_level=none": "smtpd_tls_security_level=encrypt -o smtpd_tls_req_ccert=yes "
        f"-o smtpd_tls_CAfile={ca} -o smtpd_tls_chain_files={chain}",
    }
    tls = {"certificate": str(chain), "ca": str(ca)}
    daemon.configure(inbound={"tls": tls, "relay_tls": tls})
    with postfix.behind(daemon), daemon:
        assert b"with ESMTPS " in received(postfix, pitch())
