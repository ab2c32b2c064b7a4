import math

import pytest

from spamd.lesson import DAY
from spamd.mail.edits.splicing import splice
from spamd.service.envelope import Envelope
from spamd.service.scan import mirror
from spamd.service.scan.copies import Copies
from spamd.service.scan.judge import Judge
from spamd.service.scan.policy import Policy
from spamd.service.service import Incoming
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, PITCH, USER, attached, parse, pitch
from tests.rigs.site import NO_HINTS, Site

HOP = b"Received: from out (unknown [192.0.2.1]) by mx.example.com with ESMTP\r\n"
PASSED = b"Authentication-Results: mx.example.com; dkim=pass header.d=example.net\r\n" + HOP


def test_without_hints_an_untrained_filter_says_so_and_tags_nothing(site):
    site.learn("spam", *map(letters.spam, range(100, 200)))
    delivered = parse(site.deliver(letters.spam(1)))
    assert delivered["X-Spam-Status"].startswith("No, ")
    assert delivered["X-Spam-Status"].endswith("required=5.0 reason=untrained")
    assert len(delivered["X-Spam-Level"]) < 5


def test_a_trained_filter_tags_spam_and_leaves_the_subject_of_ham(site):
    site.train()
    spam, ham = parse(site.deliver(letters.spam(1))), parse(site.deliver(letters.ham(1)))
    assert spam["Subject"] == "[SPAM] " + spam["X-Spam-Prev-Subject"]
    assert (spam["X-Spam-Flag"], spam["X-Spam-Level"][:5], spam["X-Spam-Status"][:4]) == (
        "YES",
        "*****",
        "Yes,",
    )
    assert (ham["X-Spam-Flag"], ham["Subject"]) == (None, parse(letters.ham(1))["Subject"])


def test_a_report_decides_for_near_copies_and_only_for_the_reporter(site):
    site.report(attached(site.deliver(pitch(1))))
    copy = pitch(2, text="Dear friend, " + PITCH.replace("two million", "five million"))
    assert site.verdict(copy, "User+lists@EXAMPLE.com").is_spam
    assert not site.verdict(copy, COLLEAGUE).is_spam
    assert not site.verdict(copy, USER, COLLEAGUE).is_spam
    assert not site.verdict(
        letters.letter("Hi", "See http://prizes.example.net/claim now.", "awards@example.net")
    ).is_spam


def test_reporting_a_clone_never_tags_the_real_thing(site):
    site.report(attached(pitch(1, text=PITCH.replace("prizes.example.net", "example.net.example.org"))))
    assert not site.verdict(pitch(2)).is_spam


def test_a_message_with_little_text_decides_only_for_itself(site):
    site.report(attached(letters.letter("Hi", "Call me.", number=1)))
    assert [site.verdict(letters.letter("Hi", "Call me.", number=n)).is_spam for n in (1, 2)] == [True, False]


def test_several_users_who_agree_decide_for_everyone_but_a_dissenter(site):
    site.report(attached(pitch(9)), "ham@example.com")
    verdicts = []
    for number in range(3):
        site.report(attached(pitch(number)), sender=f"staff{number}@example.com")
        verdicts.append(site.verdict(pitch(7), COLLEAGUE).is_spam)
    assert verdicts == [False, False, True]
    assert not site.verdict(pitch(7), USER).is_spam


def test_the_admin_decides_for_everyone_for_a_limited_time(site):
    site.learn("spam", pitch(1))
    assert site.verdict(pitch(2), COLLEAGUE).is_spam
    site.clock.sleep(31 * DAY)
    assert not site.verdict(pitch(2), COLLEAGUE).is_spam


def test_a_word_about_this_very_message_outlasts_many_about_its_copies(site):
    site.learn("spam", pitch(0))
    site.learn("ham", *map(pitch, range(1, 40)))
    assert [site.verdict(pitch(number)).is_spam for number in (0, 99)] == [True, False]


def test_a_ham_report_overrides_a_sure_model(site):
    site.train()
    site.report(attached(site.deliver(letters.spam(1))), "ham@example.com")
    assert not site.verdict(letters.spam(1)).is_spam


def test_when_scoring_fails_mail_goes_on_without_forged_headers(site, monkeypatch):
    monkeypatch.setattr(Judge, "verdicts", lambda *_: 1 / 0)
    assert site.deliver(b"X-Spam-Status: No\r\n" + pitch()) == pitch()


def test_header_only_mode_keeps_the_subject(tmp_path):
    site = Site(tmp_path, tagging={"subject": False}, **NO_HINTS)
    site.learn("spam", pitch())
    assert parse(site.deliver(pitch()))["X-Spam-Flag"] == "YES"
    assert site.deliver(pitch()).endswith(pitch())


def test_each_message_of_a_batch_gets_its_own_verdict_and_a_fault_leaves_only_one_untagged(site, monkeypatch):
    site.train()
    raws, read = [letters.spam(1), letters.ham(1), b"faulty", letters.spam(2)], site.service.read.all
    batch = [
        Incoming(raw, Envelope("", (USER, COLLEAGUE)), Copies.BY_SCORE if raw == raws[1] else Copies.ONE)
        for raw in raws
    ]
    together = site.service.scan_all(batch)
    assert [scans[0].verdict for scans in together] == [site.verdict(raw, USER, COLLEAGUE) for raw in raws]
    assert [scan.users for scan in together[1]] == [(USER, COLLEAGUE)]
    monkeypatch.setattr(site.service.read, "all", lambda raws: 1 / 0 if b"faulty" in raws else read(raws))
    verdicts = [scans[0].verdict for scans in site.service.scan_all(batch)]
    assert [verdict and verdict.label for verdict in verdicts] == ["spam", "ham", None, "spam"]


@pytest.mark.parametrize(("newer", "reason"), [(2, "reported"), (3, "untrained")])
def test_past_the_limit_an_old_lesson_no_longer_overrides(site, tmp_path, monkeypatch, newer, reason):
    monkeypatch.setattr(mirror, "MAX_OVERRIDES", 3)
    site.learn("spam", pitch())
    site.learn("ham", *map(letters.ham, range(newer)))
    assert Site(tmp_path, **NO_HINTS).verdict(pitch(2)).reason == reason


def test_trial_mode_adds_one_header_and_refuses_nothing(tmp_path):
    site = Site(tmp_path, tagging={"trial": True}, policy={"refuse_above": 0}, **NO_HINTS)
    site.learn("spam", pitch())
    raw = b"X-Spam-Status: No, says the other filter\r\n" + pitch()
    scan = site.service.scan(raw, Envelope("", (USER,)))
    assert b"".join(splice(raw, scan.edits)).endswith(raw)
    assert [(name, value[:4]) for name, value in scan.edits.add] == [("X-Spamd-Trial", "Yes,")]
    assert not scan.refuse


@pytest.mark.parametrize(
    ("header", "is_spam"),
    [
        (PASSED, False),
        (HOP + PASSED + HOP, True),
        (HOP.replace(b"192.0.2.1", b"127.0.0.1") + PASSED, True),
        (PASSED.removesuffix(HOP), True),
        (b"", True),
        (PASSED.replace(b"mx.example.com", b"mx.example.net"), True),
        (PASSED.replace(b"d=example.net", b"d=example.org"), True),
        (PASSED.replace(b"pass", b"fail"), True),
    ],
)
def test_an_allowed_sender_must_have_passed_our_mtas_authentication(tmp_path, header, is_spam):
    site = Site(tmp_path, policy={"allow": ["@Example.net"], "authserv_id": "mx.example.com"}, **NO_HINTS)
    site.learn("spam", pitch())
    assert site.verdict(header + pitch()).is_spam == is_spam


def test_blocked_senders_are_spam_but_exempt_recipients_get_everything(tmp_path):
    site = Site(tmp_path, policy={"block": ["example.org"], "exempt": [COLLEAGUE]}, **NO_HINTS)
    raw = letters.letter("Hello", "Hello.", "news@mail.example.org")
    assert [site.verdict(raw, *to).is_spam for to in ([USER], [COLLEAGUE], [USER, COLLEAGUE])] == [1, 0, 1]
    assert not site.verdict(letters.letter("Hello", "Hello.", "news@notexample.org")).is_spam


@pytest.mark.parametrize(
    ("recipients", "refused"),
    [
        ((USER,), True),
        (("Postmaster",), False),
        ((USER, "abuse@example.com"), False),
        ((USER, COLLEAGUE), False),
    ],
)
def test_mail_for_postmaster_abuse_or_the_exempt_is_never_refused(tmp_path, recipients, refused):
    site = Site(tmp_path, policy={"refuse_above": 6, "exempt": [COLLEAGUE]}, **NO_HINTS)
    site.learn("spam", pitch())
    assert site.service.scan(pitch(), Envelope("", recipients)).refuse == refused


def test_a_further_label_has_its_own_address_and_tag(tmp_path):
    site = Site(
        tmp_path,
        labels={"newsletter": {"address": "news", "tag": "[NEWS] "}, "phishing": {"junk": True}},
        **NO_HINTS,
    )
    site.report(attached(pitch(1)), "news@example.com")
    delivered = parse(site.deliver(pitch(2)))
    assert [delivered[x] for x in ("Subject", "X-Spam-Label", "X-Spam-Flag")] == [
        "[NEWS] You have won",
        "newsletter",
        None,
    ]
    site.report(attached(pitch(1)), "phishing@example.com")
    assert parse(site.deliver(pitch(3)))["X-Spam-Flag"] == "YES"


def test_junk_labels_count_together_in_the_score(tmp_path):
    policy = Policy(Site(tmp_path, labels={"phishing": {"junk": True}}).settings)
    assert policy.weigh((0.0, 9.0, 9.5))[0] == "phishing"
    assert policy.weigh((0.0, 3.0, 3.0))[1] == pytest.approx(policy.weigh((0.0, 3 + math.log(2), -99.0))[1])
