"""`spamd init` and `spamd doctor`, against Postfix's own postconf and postmap."""

import json
import os
import subprocess
from dataclasses import replace

import msgspec
import pytest

from spamd.config.load import load_settings
from spamd.config.settings import Settings
from spamd.setup import master_cf
from spamd.setup.checks.policy_checks import check_refusing
from spamd.setup.checks.port_checks import check_ports
from spamd.setup.checks.postfix_checks import check_postfix
from spamd.setup.postconf import Postconf
from tests.guides.postfix.set_ups import AFTER, BEFORE, RELEASED
from tests.rigs.daemon import Daemon
from tests.rigs.outside import free_port, program
from tests.rigs.postfix import SNIPPETS


def postfix_lines(settings):
    return master_cf.text(master_cf.proxy_entries(settings))


MAIN = """\
compatibility_level = 3.6
myhostname = mx.example.com
mydestination = $mydomain, localhost.$mydomain, localhost
alias_maps =
virtual_mailbox_domains = example.org
virtual_mailbox_maps = inline:{ user@example.org=user/ }
"""
LINES = postfix_lines(Settings())
BEFORE_QUEUE = msgspec.convert({"inbound": {"before_queue": True}}, Settings)
LOGINS_ONLY = """submissions inet n - n - - smtpd
  -o smtpd_sasl_auth_enable=yes -o smtpd_relay_restrictions=permit_sasl_authenticated,reject
"""


@pytest.fixture
def postfix(tmp_path):
    program("postconf")

    def configure(master=LINES, main=MAIN):
        for name, text in (("main.cf", main), ("master.cf", master)):
            (tmp_path / name).write_text(text)
            os.utime(tmp_path / name, (0, 0))  # Postfix waits for a fresh file to cool down
        return tmp_path

    return configure


def troubles(findings):
    found = [finding for finding in findings if finding.level != "ok"]
    assert all(finding.fix for finding in found)
    return " | ".join(finding.text for finding in found)


def examine(folder, **settings):
    return troubles(check_postfix(msgspec.convert(settings, Settings), Postconf(folder)))


@pytest.mark.parametrize("options", [[], ["--before-queue"]])
def test_the_doctor_approves_of_what_init_writes_and_prints(postfix, tmp_path, options):
    site = Daemon(tmp_path / "site")
    site.config.unlink()
    printed = site.run("init", "--postfix-config", postfix(""), *options).stdout.decode()
    settings = load_settings(site.config)
    assert settings.domains == ("example.org", "example.com")
    assert troubles(check_postfix(settings, Postconf(postfix(printed)))) == ""


def test_init_overwrites_nothing(tmp_path):
    site = Daemon(tmp_path)
    before = site.config.read_text()
    assert b"content_filter" in site.run("init").stdout
    assert site.run("init", "--domain", "example.net", check=False).returncode == os.EX_CONFIG
    assert site.config.read_text() == before


@pytest.mark.parametrize(
    ("master", "main", "trouble"),
    [
        (
            LINES.replace("-o content_filter= ", ""),
            MAIN + "content_filter = spamd:[127.0.0.1]:10025",
            "a loop",
        ),
        (LINES.replace("]:10025", "]:10027"), MAIN, "strangers can teach"),
        (
            LINES.replace("permit_sasl_authenticated,reject", "reject_unauth_destination"),
            MAIN,
            "strangers can teach",
        ),
        (LINES.replace("PREPEND Comments: spamd-login=", "INFO "), MAIN, "in each other's name"),
        (LINES.replace("unlisted_recipient=no", "unlisted_recipient=yes"), MAIN, "refuses spam@example.org"),
        (LINES, MAIN.replace("user@", "ham@"), "ham@example.org is a real mailbox"),
        (LINES, MAIN + "alias_maps = inline:{spam=root}", "spam@example.com is a real mailbox"),
        (LINES.replace("spamd      unix", "other unix"), MAIN, "no transport spamd"),
        (LINES + LOGINS_ONLY, MAIN, "Postfix's submissions never reach spamd"),
        (LINES, MAIN + "message_size_limit = 0", "takes larger mail"),
        (
            postfix_lines(BEFORE_QUEUE),
            MAIN + "virtual_alias_maps = inline:{info@example.org=user}",
            "before virtual aliases",
        ),
        ("smtp inet n - n - - smtpd\n", MAIN, "sends no mail to inbound"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_mistake_in_postfix_is_found(postfix, master, main, trouble):
    assert trouble in examine(postfix(master, main))


def test_a_new_label_needs_its_address_in_postfix(postfix):
    assert "refuses newsletter@example.org" in examine(postfix(), labels={"newsletter": {}})


def test_the_printed_lines_follow_the_settings(postfix):
    inbound = {"listen": "127.0.0.2:2525", "relay": "smtp://127.0.0.2:2526"}
    settings = {"inbound": inbound, "labels": {"newsletter": {}}}
    lines = postfix_lines(msgspec.convert(settings, Settings))
    assert (examine(postfix(lines), **settings), "10026" in lines) == ("", False)


def test_missing_domains_and_secret_addresses_are_found(postfix):
    found = examine(postfix(), domains=["example.com"], feedback={"secret_addresses": True})
    assert "example.org have no spam@" in found
    assert "does not know the secret addresses" in found


def test_refusing_after_the_queue_is_found(postfix):
    assert "bounces" in examine(postfix(), inbound={"before_queue": True})


def test_a_healthy_daemon_has_no_problem_and_a_stopped_one_has(postfix, tmp_path):
    with Daemon(tmp_path / "site") as daemon:
        assert "problem" not in {x["level"] for x in daemon.json("doctor", "--postfix-config", postfix())}
    (daemon.folder / "spamd.db").chmod(0o644)
    done = daemon.run("doctor", "--json", "--postfix-config", postfix(), check=False)
    fixes = " ".join(json.loads(line)["fix"] for line in done.stdout.splitlines())
    assert (done.returncode, "chmod 600" in fixes, "Start the daemon" in fixes) == (os.EX_CONFIG, True, True)


def test_loops_dead_next_hops_and_open_listeners_are_found():
    port, other = free_port(), free_port()
    settings = {
        "networks": ["0.0.0.0/0"],
        "inbound": {"listen": f"127.0.0.1:{port}", "relay": f"smtp://localhost:{port}"},
        "outbound": {"listen": f"0.0.0.0:{other}", "relay": f"smtp://127.0.0.1:{free_port()}"},
    }
    found = troubles(check_ports(msgspec.convert(settings, Settings)))
    assert all(x in found for x in ("leads back to spamd", "does not answer", "any host in 0.0.0.0/0"))


def snippet(name):
    return (SNIPPETS / f"{name}.master.cf").read_text()


@pytest.mark.parametrize(
    "setting",
    [
        "smtp_bind_address = 192.0.2.1",
        "smtp_header_checks = regexp:{{/^Received/ IGNORE}}",
        "smtp_fallback_relay = [192.0.2.1]",
        "fallback_relay = [192.0.2.1]",
        "smtp_tls_policy_maps = static:encrypt",
        "smtpd_reject_unlisted_sender = yes",
    ],
)
def test_an_inherited_setting_is_found_and_the_printed_lines_undo_it(postfix, setting):
    name = setting.split()[0]
    assert f"{name} from main.cf" in examine(postfix(RELEASED[AFTER].read_text(), MAIN + setting))
    assert examine(postfix(LINES, MAIN + setting)) == ""


def test_a_single_interface_is_a_bind_address_too(postfix):
    main = MAIN + "inet_interfaces = 192.0.2.1\nmynetworks ="
    assert "inherits smtp_bind_address" in examine(postfix(RELEASED[AFTER].read_text(), main))
    assert "inherits" not in examine(postfix(LINES, main))


def test_the_lines_of_the_first_release_pass_where_they_do_no_harm(postfix):
    assert examine(postfix(RELEASED[AFTER].read_text())) == ""
    assert examine(postfix(RELEASED[BEFORE].read_text()), inbound={"before_queue": True}) == ""


def test_rewriting_after_the_signer_is_found(postfix):
    main = MAIN + "smtpd_milters = inet:127.0.0.1:8891\nsender_canonical_maps = inline:{a=b}"
    assert "breaks a DKIM signature" in examine(postfix(RELEASED[AFTER].read_text(), main))
    assert examine(postfix(LINES, main)) == ""


def test_aliases_that_are_expanded_twice_or_never_are_found(postfix):
    main, live = MAIN + "virtual_alias_maps = inline:{a=b}", {"before_queue": True}
    assert examine(postfix(LINES + snippet("webmail"), main)) == ""
    assert "neither of" in examine(postfix(LINES + snippet("webmail-before-queue"), main))
    assert "arrives twice" in examine(
        postfix(snippet("before-queue") + snippet("webmail"), main), inbound=live
    )


def test_a_hidden_login_is_found(postfix):
    main = MAIN + "smtpd_hide_client_session = yes\nunused = $smtpd_hide_client_session"
    assert "hides the client session" in examine(postfix(RELEASED[AFTER].read_text(), main))
    assert examine(postfix(LINES, main)) == ""


def test_a_cleanup_service_that_a_filter_before_the_queue_bypasses_is_found(postfix):
    lines = snippet("before-queue").replace("enable=yes", "enable=yes -o cleanup_service_name=discreet")
    assert "does not use discreet" in examine(postfix(lines), inbound={"before_queue": True})


@pytest.mark.parametrize(
    ("chroot", "written", "listen", "is_found"),
    [
        ("y", "/run/a.sock", "/run/a.sock", True),
        ("y", "/queue/a.sock", "/queue/a.sock", True),
        ("y", "/a.sock", "/queue/a.sock", False),
        ("y", "a.sock", "/queue/a.sock", False),
        ("n", "/run/a.sock", "/run/a.sock", False),
    ],
)
@pytest.mark.parametrize("door", ["milter", "proxy", "lmtp"])
def test_a_socket_outside_the_chroot_is_found(postfix, door, chroot, written, listen, is_found):
    off = {"listen": None}
    hook, settings = {
        "milter": ("smtpd_milters = ", {"milter": {"listen": listen}, "inbound": off}),
        "proxy": ("smtpd_proxy_filter = ", {"inbound": {"listen": listen, "before_queue": True}}),
        "lmtp": ("virtual_transport = lmtp:", {"inbound": {"listen": listen, "protocol": "lmtp"}}),
    }[door]
    master = f"smtp inet n - {chroot} - - smtpd\nlmtp unix - - {chroot} - - lmtp\n"
    master += "rewrite unix - - y - - trivial-rewrite\n"
    folder = postfix(master, f"{MAIN}queue_directory = /queue\n{hook}unix:{written}")
    found = examine(folder, outbound=off, **settings)
    assert "runs in a chroot" in found if is_found else found == ""


@pytest.mark.parametrize(
    "milters", ["{ inet:127.0.0.1:10029, default_action=accept }", "inet:[::1]:8891 {inet:localhost:10029}"]
)
def test_a_milter_in_braces_is_seen(postfix, milters):
    settings = {
        "milter": {"listen": "127.0.0.1:10029"},
        "inbound": {"listen": None},
        "outbound": {"listen": None},
    }
    main = f"{MAIN}smtpd_milters = {milters}"
    assert examine(postfix(snippet("milter"), main), **settings) == ""
    assert "refuses spam@" in examine(postfix(LOGINS_ONLY, main), **settings)


def test_postscreen_gets_the_lines_on_its_smtpd(postfix, tmp_path):
    stock = "smtp inet n - y - 1 postscreen\nsmtpd pass - - y - - smtpd\n"
    misplaced = stock + LINES.replace("smtpd\n", "postscreen\n", 1)
    assert "is postscreen" in examine(postfix(misplaced))
    site = Daemon(tmp_path / "site")
    site.config.unlink()
    printed = site.run("init", "--postfix-config", postfix(stock)).stdout.decode()
    assert "smtpd      pass" in printed and examine(postfix(stock + printed)) == ""


@pytest.mark.parametrize(
    ("settings", "can_act"),
    [
        ({}, False),
        ({"inbound": {"before_queue": True}}, True),
        ({"milter": {"listen": "127.0.0.1:10029"}}, True),
        ({"inbound": {"before_queue": True}, "tagging": {"trial": True}}, False),
    ],
)
def test_a_refusal_that_cannot_act_is_found(settings, can_act):
    settings = msgspec.convert(settings | {"policy": {"refuse_above": 15}}, Settings)
    assert ("does nothing" in troubles(check_refusing(settings, settings.listeners))) != can_act


def test_a_listener_that_postfix_does_not_use_refuses_nothing(postfix):
    assert "does nothing" in examine(
        postfix(), spamc={"listen": "127.0.0.1:783"}, policy={"refuse_above": 15}
    )


def test_a_deadline_that_does_not_suit_the_set_up_is_found(postfix):
    live, before = {"before_queue": True}, snippet("before-queue")
    assert "duplicates" in examine(postfix(), limits={"relay_seconds": 80})
    assert examine(postfix(before), inbound=live, limits={"relay_seconds": 80}) == ""
    assert "duplicates" in examine(postfix(before), inbound=live, limits={"relay_seconds": 300})
    assert "filters before the queue" in examine(postfix(before))


def test_an_lmtp_next_hop_needs_one_recipient_per_message(postfix):
    inbound = {"relay": "lmtp:///run/dovecot/lmtp"}
    assert "but the first waits" in examine(postfix(), inbound=inbound)
    limit = (SNIPPETS / "one-recipient.main.cf").read_text()
    assert examine(postfix(main=MAIN + limit), inbound=inbound) == ""


def test_postconf_can_write_each_entry(postfix):
    folder, entries = postfix(""), master_cf.proxy_entries(Settings())
    lines = [f"{x.name}/{x.kind}={' '.join(str(replace(x, comment='')).split())}" for x in entries]
    subprocess.run([program("postconf"), "-c", folder, "-M", *lines], check=True)
    applied = Postconf(postfix((folder / "master.cf").read_text())).daemons
    for entry, one, other in zip(entries, applied, Postconf(postfix()).daemons, strict=True):
        assert [one.words(name) for name in entry.options] == [other.words(name) for name in entry.options]
