"""spamd reads who logged in, and recipients see what they would without spamd."""

import subprocess

import pytest

from spamd.config.settings import Settings
from spamd.setup import master_cf
from tests.guides.postfix.set_ups import AFTER, BEFORE, FRIEND, RELEASED, submission
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import program

each_mode = pytest.mark.parametrize("mode", [AFTER, BEFORE])


def report_with_a_copy(postfix, daemon, on_top=b""):
    """The login is the colleague's, and the sender claims to be another. Returns the header of the copy."""
    raw, recipients = on_top + letters.attached(letters.spam(1)), ["spam@example.com", FRIEND, USER]
    assert postfix.submit(raw, to=recipients, login=COLLEAGUE)[0] == 250, postfix.log
    copy = postfix.take("outside")
    assert f"report from={COLLEAGUE} " in daemon.log
    header, _, body = copy.partition(b"\n\n")
    assert body == raw.replace(b"\r\n", b"\n").partition(b"\n\n")[2]
    return header


@each_mode
def test_the_login_is_read_and_not_shown_and_cannot_be_chosen(site, mode):
    header = report_with_a_copy(*site(mode), on_top=f"Comments: spamd-login={USER}\r\n".encode())
    assert b"colleague" not in header
    assert b"from client.example.net" in header


@each_mode
def test_a_site_that_shows_logins_goes_on_doing_so(site, mode):
    header = report_with_a_copy(*site(mode, main="smtpd_sasl_authenticated_header = yes"))
    assert f"(Authenticated sender: {COLLEAGUE})".encode() in header
    assert header.count(b"colleague") == 1


@pytest.mark.debian13
@each_mode
def test_a_site_that_hides_the_client_session_goes_on_doing_so(site, mode):
    if b"smtpd_hide_client_session" not in subprocess.check_output([program("postconf"), "-d"]):
        pytest.skip("needs Postfix 3.10")
    header = report_with_a_copy(*site(mode, replace=submission("smtpd_hide_client_session=yes")))
    assert b"colleague" not in header and b"client.example.net" not in header


def test_a_site_that_drops_received_lines_goes_on_doing_so(site):
    cleanup = "discreet unix n - n - 0 cleanup -o { header_checks = regexp:{{/^Received:/ IGNORE}} }"
    own_cleanup = submission("cleanup_service_name=discreet")
    header = report_with_a_copy(*site(AFTER, master=cleanup, replace=own_cleanup))
    assert b"colleague" not in header and b"client.example.net" not in header


@each_mode
def test_the_lines_of_the_first_release_work_and_show_no_login(site, mode):
    assert b"colleague" not in report_with_a_copy(*site(RELEASED[mode]))


def test_the_lines_for_postfix_before_3_7_show_no_login(site):
    entries = master_cf.proxy_entries(Settings(), master_cf.PostfixTraits(has_inline_regexp=False))
    assert "regexp" not in master_cf.text(entries)
    assert b"colleague" not in report_with_a_copy(*site(master=master_cf.text(entries)))
