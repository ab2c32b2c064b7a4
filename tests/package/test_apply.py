"""`init --apply` and `--undo` on a server with virtual users, logins and a milter."""

import json
import re
import smtplib

import pytest

from tests.package.steps import APPLY, INSTALL, UNDO, is_filtered, mail_flowing, queue, send_spam, state
from tests.rigs import letters
from tests.rigs.dovecot_syntax import dovecot_version
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.mail_server import MailServer
from tests.rigs.outside import eventually
from tests.rigs.postfix import STRANGER
from tests.rigs.snippets import take

OWN_SIEVE = {
    "2.3": """
mail_plugins = $mail_plugins quota
mail_access_groups = mail
plugin {
  sieve_before = /etc/dovecot/own.sieve
  sieve_global_extensions = +editheader
}
""",
    "2.4": """
mail_plugins {
  quota = yes
}
mail_access_groups = mail
sieve_script own {
  type = before
  path = /etc/dovecot/own.sieve
}
""",
}


@pytest.fixture(scope="module")
def machine():
    with MailServer() as server:
        server.run(f"{INSTALL}; cp -a /etc/postfix /etc/dovecot /root/")
        yield server


@pytest.fixture
def server(machine):
    yield machine
    machine.run(f"""{UNDO}
        rm -rf /etc/spamd /etc/dovecot /var/lib/spamd/* /var/vmail/* /run/systemd/system/spamd-filter*
        cp -a /root/postfix /root/dovecot /etc/; postsuper -d ALL
        systemctl daemon-reload; postfix reload; doveadm reload""")


def test_no_mail_is_lost_on_the_way_in_and_out_and_nothing_is_left(server):
    before = state(server)
    with mail_flowing(server):
        assert "The probe was tagged" in server.run(APPLY)
    assert (
        json.loads(server.run("spamd-filter stats --json"))["tagged_share"] == 0
    )  # the probe is not counted
    assert is_filtered(server)
    assert server.run("spamd-filter lessons --json; ls /var/vmail/example.com") == "user\n"
    assert "spamd-probe" not in server.run("spamd-filter log --json")
    applied, process = state(server), server.run("systemctl show -p MainPID spamd-filter")

    assert "Nothing to change" in server.run(APPLY)
    assert (state(server), server.run("systemctl show -p MainPID spamd-filter")) == (applied, process)

    with mail_flowing(server):
        server.run(UNDO)
    assert state(server) == before
    assert not is_filtered(server)
    assert server.path("/var/lib/spamd/spamd.db").exists()


def test_nothing_changes_unless_the_admin_agrees(server):
    before = state(server)
    declined, unasked = (server.attempt("spamd-filter init --apply", answer) for answer in ("n\n", ""))
    assert "+  smtp/inet: content_filter = spamd:[127.0.0.1]:10025" in declined.stdout and declined.returncode
    assert "Give --yes" in unasked.stderr
    assert state(server) == before


def test_a_site_with_another_filter_is_told_why_and_gets_the_lines(server):
    server.run("postconf content_filter=amavis:[127.0.0.1]:10024")
    before, done = state(server), server.attempt(APPLY)
    assert done.returncode == 78 and "another filter: content_filter = amavis:" in done.stderr
    assert "-o content_filter=spamd:[127.0.0.1]:10025" in done.stdout
    assert state(server) == before


TAKE_PORT = "systemd-run --collect --unit=fault systemd-socket-activate -al 127.0.0.1:{} --inetd true"
SET = "spamd-filter init; echo '{}' >> /etc/spamd/spamd.yaml"
FAULTS = {
    "another program has 127.0.0.1:10026": TAKE_PORT.format(10026),
    "the daemon did not start": TAKE_PORT.format(10027),
    "the probe did not come back": SET.format("networks: [192.0.2.0/24]"),
    "policy.refuse_above does nothing": SET.format("policy: {refuse_above: 15}"),  # doctor, the last step
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_failed_step_leaves_all_as_it_was(server, cause):
    server.run(FAULTS[cause])
    before = state(server)
    with mail_flowing(server):
        done = server.attempt(APPLY)
    server.attempt("systemctl stop fault")
    assert done.returncode and cause in done.stderr, done.stderr
    assert state(server) == before and not server.run("ls /var/lib/spamd")


def test_a_killed_run_can_be_undone(server):
    before = state(server)
    server.run(
        f"{APPLY} > /dev/null &\n"
        "until grep -q HOLD /etc/postfix/master.cf; do kill -0 $!; sleep 0.05; done; kill -9 $!"
    )
    assert "cut short" in server.attempt(APPLY).stderr
    server.run(UNDO)
    assert state(server) == before


def test_the_sites_own_rules_still_apply(server):
    server.run(
        "postconf -P submission/inet/smtpd_reject_unlisted_recipient=yes "
        "submission/inet/smtpd_recipient_restrictions="
        "'check_recipient_access,inline:{closed@example.org=REJECT},permit_sasl_authenticated,reject'\n"
        "echo 'keep;' > /etc/dovecot/own.sieve; cat > /etc/dovecot/conf.d/95-own.conf\n"
        "sed -n '/^mail_plugins = /p' /etc/dovecot/conf.d/95-own.conf >> /etc/dovecot/local.conf\n"
        "sed -i '/^mail_plugins = /d' /etc/dovecot/conf.d/95-own.conf",
        OWN_SIEVE[dovecot_version()],
    )
    server.run(APPLY)
    for to in ("closed@example.org", "nobody@example.com"):
        with pytest.raises(smtplib.SMTPRecipientsRefused):
            server.submit(letters.letter("Lunch", "Noon?", USER, to), USER, USER, to)
    server.submit(letters.inline(letters.pitch(), sender=USER), COLLEAGUE, USER, "spam@example.com")
    eventually(lambda: f"report from={COLLEAGUE} label=spam new=1" in server.journal())
    settings = server.run("doveconf -n -f protocol=lmtp")
    assert "own.sieve" in settings and "junk.sieve" in settings
    with server.imap(USER):
        process = server.run("pgrep -nx imap").strip()
        assert {"quota", "imap_sieve"} <= set(
            re.findall(r"lib\d+_(\w+)_plugin", server.run(f"cat /proc/{process}/maps"))
        )
        assert {"mail", "spamd-users"} <= set(
            re.findall(r"[\w-]+", server.run(f"ps -o supgrp:99= {process}"))
        )
    send_spam(server)
    take(server.maildir("user", "Junk"))


def test_undo_keeps_later_edits_and_strands_no_mail(server):
    server.run(APPLY)
    server.run("""echo '# mine' >> /etc/postfix/master.cf; echo 'workers: 1' >> /etc/spamd/spamd.yaml
        postconf -P smtp/inet/smtpd_helo_required=yes pickup/unix/content_filter=spamd:[127.0.0.1]:10027
        sed -i 's/check_sasl_access/reject_non_fqdn_sender, &/' /etc/postfix/master.cf
        systemctl stop spamd-filter""")
    send_spam(server)
    eventually(lambda: '"deferred"' in "".join(queue(server)))
    with server.smtp() as late:  # this smtpd still names the filter
        late.ehlo()
        server.run(f"({UNDO} > /root/said; touch /root/undone) > /dev/null 2>&1 &")
        eventually(lambda: "content_filter=spamd" not in server.path("/etc/postfix/master.cf").read_text())
        late.sendmail(STRANGER, USER, letters.letter("Late", "Still there?", STRANGER, USER))
    eventually(server.path("/root/undone").exists)
    assert "Requeued 2 " in server.path("/root/said").read_text()
    assert {letters.parse(take(server.maildir("user")))["Subject"] for _ in "12"} == {"Offer", "Late"}
    master_cf = server.path("/etc/postfix/master.cf").read_text()
    assert "# mine" in master_cf and "smtpd_helo_required=yes" in master_cf
    assert "reject_non_fqdn_sender" in server.run("postconf -P submission/inet/smtpd_relay_restrictions")
    assert "spamd" not in server.run("postconf -M") and "1002" not in master_cf
    assert "workers: 1" in server.path("/etc/spamd/spamd.yaml").read_text()


def test_undo_after_a_restore_by_hand_frees_waiting_mail_and_names_held_mail(server):
    server.run(APPLY)
    server.run("systemctl stop spamd-filter")
    send_spam(server)
    eventually(lambda: '"deferred"' in "".join(queue(server)))
    server.run("postsuper -h ALL")
    held = json.loads(queue(server)[0])["queue_id"]
    send_spam(server, COLLEAGUE)
    server.run("cp /root/postfix/master.cf /etc/postfix/")  # and no reload
    assert f"`postsuper -r ID`: {held}\n" in server.run(UNDO)
    eventually(lambda: not server.run("postqueue -f; postqueue -j | grep -v hold || true"))
    take(server.maildir("colleague"))
    assert not is_filtered(server)
    server.run(f"postsuper -r {held}; postkick public pickup W")
    take(server.maildir("user"))


def test_edits_made_during_the_probe_or_the_undo_are_kept(server):
    def edit_when(condition, line):
        edit = f"until {condition} $0; do sleep 0.05; done; echo {line} >> $0"
        return f"timeout 100 sh -c '{edit}' /etc/postfix/master.cf &\n"

    master_cf = server.path("/etc/postfix/master.cf")
    assert "has changed since" in server.attempt(edit_when("grep -q HOLD", '"# one"') + APPLY).stderr
    assert "# one" in master_cf.read_text() and "spamd" not in server.run("postconf -M")
    server.run(APPLY)
    server.run("cd /etc/dovecot/spamd/bin; rm spamd; echo mine > spamd")
    server.run(edit_when("! grep -q content_filter=spamd", '"# two"') + UNDO)
    assert "# two" in master_cf.read_text() and "spamd" not in server.run("postconf -M")
    assert server.run("cat /etc/dovecot/spamd/bin/spamd") == "mine\n"


def test_before_the_queue_where_no_milter_is_lost(server):
    assert "would see no message" in server.attempt(f"{APPLY} --before-queue").stderr
    server.run(f"postconf smtpd_milters=; {APPLY} --before-queue")
    assert is_filtered(server)


def test_behind_postscreen_the_filter_goes_on_its_smtpd(server):
    server.run("""
        postconf -M 'smtp/inet=smtp inet n - y - 1 postscreen' 'smtpd/pass=smtpd pass - - y - - smtpd'
        postconf postscreen_access_list=inline:{127.0.0.1=permit}; postfix reload""")
    server.run(APPLY)
    assert server.run("postconf -P smtp/inet") == "" and is_filtered(server)
