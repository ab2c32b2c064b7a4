import logging

import pytest

from spamd.failures import ReportRefused, TooManyReports
from spamd.lesson import DAY, Source
from spamd.service.envelope import Envelope
from spamd.service.users.secret_keys import digest, new_key
from spamd.store.log.lessons import Selection
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, attached, inline, parse, pitch
from tests.rigs.site import NO_HINTS, Site

RECEIVED = (
    "Received: from laptop (localhost [127.0.0.1])\r\n\t(Authenticated sender: {})\r\n"
    "\tby mx.example.com (Postfix) with ESMTPSA id 1; Mon, 4 Jan 2027 09:00:00 +0000\r\n"
)
RESENT = f"Resent-From: {USER}\r\nResent-To: spam@example.com\r\n".encode()


def teachers(site):
    return [lesson.teacher for lesson in site.store.lessons.newest(Selection())]


@pytest.mark.parametrize("forward", [attached, inline])
def test_a_report_names_the_original_and_learns_it_not_the_forward(site, forward):
    delivered = site.deliver(pitch())
    assert parse(delivered)["X-Spam-Id"] in site.report(forward(delivered)).text
    assert site.store.feed.at(1).excerpt == site.service.scan(pitch(), Envelope("", (USER,))).excerpt.encode()


def test_reporting_twice_counts_once_and_the_opposite_replaces_it(site):
    delivered = site.deliver(pitch())
    site.report(attached(delivered))
    site.report(inline(delivered))
    assert site.lessons() == {"spam": 1}
    site.report(attached(delivered), to="Not-Spam@Example.com")
    assert site.lessons() == {"ham": 1}
    assert not site.verdict(pitch(2)).is_spam


def test_fifty_attachments_are_fifty_lessons(site):
    delivered = [site.deliver(letters.spam(number)) for number in range(50)]
    text = site.report(attached(*delivered)).text
    assert all(parse(raw)["X-Spam-Id"] in text for raw in delivered)
    assert site.lessons() == {"spam": 50}


@pytest.mark.parametrize("forward", [attached, inline])
def test_nobody_can_probe_or_relabel_the_mail_of_another(site, forward):
    delivered = site.deliver(pitch(), USER)
    site.report(attached(delivered))
    probe = forward(delivered, sender=COLLEAGUE)
    assert parse(delivered)["X-Spam-Id"] not in site.report(probe, "ham@example.com", COLLEAGUE).text
    assert site.verdict(pitch(2), USER).is_spam


def test_an_expired_original_is_learned_from_the_attachment(site):
    delivered = site.deliver(pitch())
    site.clock.sleep(15 * DAY)
    site.keep_house()
    assert site.report(attached(delivered)).text == "Learned 1 message as spam"
    assert site.verdict(pitch(2)).is_spam


def test_a_bare_remark_is_refused_with_advice(site):
    with pytest.raises(ReportRefused, match="click Forward"):
        site.report(letters.letter("spam", "this is spam", sender=USER, to="spam@example.com"))


def test_a_report_to_both_addresses_is_refused(site):
    with pytest.raises(ReportRefused, match="one feedback address"):
        site.service.report(attached(pitch()), Envelope(USER, ("spam@example.com", "ham@example.com"), True))


@pytest.mark.parametrize(("sender", "header"), [("", b""), (USER, b"Auto-Submitted: auto-replied\r\n")])
def test_bounces_and_automatic_replies_never_teach(site, sender, header):
    site.report(header + attached(site.deliver(pitch())), sender=sender)
    assert site.lessons() == {}


def test_a_redirect_teaches_as_the_user_who_sent_it_on(site):
    redirect = RESENT + site.deliver(pitch())
    envelope = Envelope("awards@example.net", ("spam@example.com",), trusted=True)
    assert not site.service.is_feedback("spam@example.com", envelope)
    assert site.service.is_feedback("spam@example.com", envelope, redirect)
    site.service.report(redirect, envelope)
    assert teachers(site) == [USER]


def test_the_sender_of_redirected_mail_gets_no_bounce(site):
    envelope = Envelope("awards@example.net", ("spam@example.com", "ham@example.com"), trusted=True)
    assert "not learned" in site.service.report(RESENT + pitch(), envelope).text


@pytest.mark.parametrize(
    "login", ["User@Example.com", "user", "user+phone@example.com", "u1001", "user@example.org"]
)
def test_the_login_names_the_reporter_whatever_the_sender_claims(tmp_path, login):
    site = Site(tmp_path, aliases={"u1001": USER, "@example.org": "@example.com"})
    site.report(RECEIVED.format(login).encode() + attached(pitch()), sender=COLLEAGUE)
    assert teachers(site) == [USER]


def test_a_feedback_address_inside_a_quoted_name_is_ordinary_mail(site):
    assert not site.service.is_feedback('"spam@example.com"@example.org', Envelope(USER, (), trusted=True))


@pytest.mark.parametrize(
    ("domains", "recipient", "expected"),
    [
        ([], "SPAM@example.com", True),
        ([], "notspam@example.com", True),
        ([], "spam@example.org", False),
        (["example.org"], "spam@example.org", True),
        (["example.org"], "spam@example.com", False),
        ([], "spammer@example.com", False),
    ],
)
def test_feedback_addresses_are_in_the_sites_domains(tmp_path, domains, recipient, expected):
    service = Site(tmp_path, domains=domains).service
    assert service.is_feedback(recipient, Envelope(USER, (), trusted=True)) == expected


def test_on_the_inbound_side_the_addresses_teach_nothing_and_the_log_says_why(site, caplog):
    caplog.set_level(logging.INFO, "spamd")
    assert not site.service.is_feedback("spam@example.com", Envelope(USER))
    assert "teaches nothing" in caplog.text


def test_a_secret_address_teaches_until_it_is_revoked_and_leaves_no_trace(tmp_path, caplog):
    caplog.set_level(logging.INFO, "spamd")
    site, key = Site(tmp_path, feedback={"secret_addresses": True}), new_key()
    site.store.people.add_key(digest(key), USER, 0)
    address = f"spam+{key.upper()}@example.com"
    assert site.service.is_feedback(address, Envelope(COLLEAGUE))
    site.deliver(letters.letter("Copied", f"Write to {address}", to=address), address)
    site.report(attached(pitch()), f"spam+{new_key()}@example.com", trusted=False)
    site.report(attached(pitch(to=address)), address, COLLEAGUE, trusted=False)
    assert teachers(site) == [USER]
    site.store.people.revoke_keys(USER)
    with pytest.raises(ReportRefused, match="revoked"):
        site.report(attached(pitch(2)), address, trusted=False)
    traces = caplog.text.encode() + b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert key.encode() not in traces.lower()


def test_each_reporter_has_a_rate_limit(tmp_path):
    site = Site(tmp_path, feedback={"burst": 2})
    site.report(attached(pitch(1), pitch(2)))
    with pytest.raises(TooManyReports):
        site.report(attached(pitch(3)))
    site.report(attached(pitch(3), sender=COLLEAGUE), sender=COLLEAGUE)
    site.clock.sleep(60)
    site.report(attached(pitch(3)))
    assert site.lessons() == {"spam": 4}


def test_acknowledgement_by_mail_is_off_unless_set(site, tmp_path):
    assert site.report(attached(pitch())).acknowledgement is None
    recipient, raw = Site(tmp_path, feedback={"acknowledge": True}).report(attached(pitch())).acknowledgement
    assert (recipient, parse(raw)["Auto-Submitted"]) == (USER, "auto-replied")


@pytest.mark.parametrize(
    ("subject", "to", "headers", "expected"),
    [
        ("Re: Lunch", "team@example.org", {}, {("ham", Source.REPLY): 1}),
        ("Fwd: Lunch", COLLEAGUE, {}, {}),
        ("Re: Lunch", "team@example.org", {"Auto_Submitted": "auto-replied"}, {}),
    ],
)
def test_only_a_users_own_reply_to_the_sender_is_a_ham_lesson(site, subject, to, headers, expected):
    question = parse(site.deliver(letters.letter("Lunch", "Shall we meet at noon?")))
    answer = letters.letter(subject, "Yes.", USER, to, In_Reply_To=question["Message-ID"], **headers)
    site.service.sent(answer, Envelope(USER, (to,), trusted=True))
    site.catch_up()
    assert site.store.lessons.in_force() == expected


def test_a_reply_to_tagged_mail_teaches_nothing(site):
    site.report(attached(pitch(1)))
    tagged = parse(site.deliver(pitch(2)))
    answer = letters.letter("Re: stop", "Stop it.", USER, tagged["From"], In_Reply_To=tagged["Message-ID"])
    site.service.sent(answer, Envelope(USER, (tagged["From"],), trusted=True))
    site.catch_up()
    assert site.lessons() == {"spam": 1}


def test_one_login_cannot_pass_for_several_users(site):
    site.deliver(letters.ham(1))
    for domain in ("a.example", "b.example", "example.com"):
        report = RECEIVED.format("intern").encode() + attached(pitch())
        site.report(report, f"spam@{domain}", f"intern@{domain}")
    assert teachers(site) == ["intern@example.com"]


def test_one_name_in_several_domains_is_no_agreement(tmp_path):
    domains = ["a.example", "@B.example", "c.example"]
    site = Site(tmp_path, domains=domains, **NO_HINTS)
    for domain in domains:
        site.report(attached(pitch()), "spam@b.example", f"info@{domain.lstrip('@')}")
    assert (site.lessons(), site.verdict(pitch(2)).is_spam) == ({"spam": 3}, False)


@pytest.mark.parametrize("forged", [b"", f"Resent-From: {COLLEAGUE}\r\n".encode()])
@pytest.mark.parametrize("spam", [pitch(), attached(letters.ham(1), sender="awards@example.net")], ids=len)
def test_a_sieve_rule_that_passes_mail_on_lets_no_stranger_teach_or_get_a_bounce(tmp_path, forged, spam):
    site = Site(tmp_path, domains=["example.com"])
    assert "not learned" in site.report(site.deliver(forged + spam), sender="awards@example.net").text
    assert site.lessons() == {}


def test_answering_a_spam_that_names_the_ham_address_teaches_nothing(site):
    lure = letters.letter("You have won", letters.PITCH, Reply_To='"Unsubscribe" <Ham@example.com>')
    answer = inline(site.deliver(lure))
    with pytest.raises(ReportRefused, match="trick"):
        site.report(answer, "ham@example.com")
    site.report(answer)
    assert site.lessons() == {"spam": 1}
