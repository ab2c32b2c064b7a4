"""`spamd init` and `spamd doctor`, against Postfix's own postconf and postmap."""

import json
import os

import msgspec
import pytest

from spamd.config.load import load_settings
from spamd.config.settings import Settings
from spamd.setup.first_settings import postfix_lines
from spamd.setup.port_checks import check_ports
from spamd.setup.postconf import Postconf
from spamd.setup.postfix_checks import check_postfix
from tests.rigs.daemon import Daemon
from tests.rigs.outside import free_port, program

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
        (LINES.replace("authenticated_header=yes", "authenticated_header=no"), MAIN, "in each other's name"),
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
