"""What a site has in main.cf acts as it did before spamd: once, and not on the hops to and from it."""

import pytest

from spamd.config.settings import Settings
from spamd.setup import master_cf
from tests.guides.postfix.set_ups import AFTER, BEFORE, FRIEND, WEBMAIL
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import eventually, free_port

FOR_THE_WORLD = """
smtp_header_checks = regexp:{{/^(Received|Comments):/ IGNORE}}
smtp_mime_header_checks = regexp:{{/^Content-/ IGNORE}}
smtp_nested_header_checks = regexp:{{/^Subject/ IGNORE}}
smtp_body_checks = regexp:{{/./ IGNORE}}
smtp_bind_address = 127.0.0.9
smtp_tls_policy_maps = static:encrypt
smtp_never_send_ehlo = yes
smtp_discard_ehlo_keywords = 8bitmime, dsn
smtp_discard_ehlo_keyword_address_maps = static:8bitmime
smtp_reply_filter = regexp:{{/^250 2/ 550 2}}
"""
FOR_CLIENTS = """
smtpd_recipient_limit = 1
smtpd_client_event_limit_exceptions =
smtpd_client_message_rate_limit = 2
smtpd_discard_ehlo_keywords = dsn
smtpd_reject_unlisted_sender = yes
sender_canonical_maps = inline:{user@example.com=first.last@example.com}
sender_canonical_classes = envelope_sender
virtual_alias_maps = inline:{{all@example.com = user@example.com colleague@example.com}}
"""


def test_settings_for_mail_to_the_world_do_not_touch_the_way_to_spamd(site):
    postfix, daemon = site(AFTER, main=FOR_THE_WORLD, settings={"networks": ["127.0.0.1"]})
    raw = b"Content-Transfer-Encoding: 8bit\r\nSubject: Hello\r\n\r\n" + "Grüße\r\n".encode()
    assert postfix.send(raw, options=["BODY=8BITMIME"])[0] == 250
    delivered = postfix.take()
    assert b"Received: from client.example.net" in delivered and b"X-Spam-Status" in delivered
    assert b"Content-Transfer-Encoding: 8bit" in delivered and delivered.endswith("Grüße\n".encode())

    report = letters.attached(letters.spam(1))
    assert postfix.submit(report, to=["spam@example.com", FRIEND], login=COLLEAGUE)[0] == 250
    assert postfix.take("outside").endswith(report.replace(b"\r\n", b"\n").partition(b"\n\n")[2])
    postfix.settle()
    assert f"report from={COLLEAGUE} " in daemon.log and "status=bounced" not in postfix.log


def test_mail_neither_leaves_nor_bounces_while_spamd_is_down(site):
    port = free_port()
    main = f"smtp_fallback_relay = [127.0.0.1]:{port}\n"
    main += "smtp_delivery_status_filter = regexp:{{/^4(\\S+ .*)/ 5$$1}}"
    postfix, daemon = site(AFTER, main=main, master=f"127.0.0.1:{port} inet n - n - - smtpd")
    daemon.stop()
    assert postfix.send(letters.pitch())[0] == 250
    eventually(lambda: "status=" in postfix.log)
    assert "status=deferred" in postfix.log and not postfix.mailbox()


def test_limits_for_clients_do_not_touch_the_ways_back(site):
    postfix, _ = site(AFTER, main=FOR_CLIENTS)
    for hand_in in (postfix.send, postfix.submit) * 2:
        assert hand_in(letters.ham(1), to=["all@example.com"])[0] == 250
        eventually(lambda: postfix.mailbox("colleague") or "said:" in postfix.log)
        assert "said:" not in postfix.log
        assert b"Delivered-To: colleague@example.com" in postfix.take("colleague")


@pytest.mark.parametrize("mode", [AFTER, BEFORE])
def test_a_catch_all_swallows_no_report_and_aliases_are_expanded_once(site, mode):
    aliases = f"inline:{{@example.com={USER}, {USER}={USER}, {{{COLLEAGUE} = {COLLEAGUE} {FRIEND}}}}}"
    postfix, daemon = site(mode, WEBMAIL[mode], main=f"virtual_alias_maps = {aliases}")
    for number, hand_in in enumerate((postfix.submit, postfix.sendmail), 1):
        hand_in(letters.attached(letters.spam(number)), to=["spam@example.com", COLLEAGUE])
        postfix.take("colleague"), postfix.take("outside"), postfix.settle()
        assert daemon.log.count(f"report from={USER} label=spam new=1") == number
        assert not postfix.mailbox() + postfix.mailbox("colleague") + postfix.mailbox("outside")


def test_mail_is_filtered_behind_postscreen(site):
    lines = master_cf.text(master_cf.proxy_entries(Settings(), master_cf.PostfixTraits(has_postscreen=True)))
    main = "postscreen_access_list = static:permit\npostscreen_cache_map ="
    postfix, _ = site(master=f"smtp inet n - n - 1 postscreen\n{lines}", main=main)
    assert postfix.send(letters.ham(1))[0] == 250
    assert b"X-Spam-Status" in postfix.take() and "postscreen" in postfix.log
