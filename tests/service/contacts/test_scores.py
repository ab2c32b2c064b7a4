"""What the evidence about senders does to verdicts."""

import pytest

from spamd.features.extract import Extractor
from spamd.mail.facts import Fact
from spamd.service.admin.summary import summary
from spamd.service.admin.weighing import clues_kept
from spamd.service.envelope import Envelope
from spamd.service.scan.copies import Copies
from spamd.service.service import Incoming
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, PITCH, USER, attached
from tests.rigs.outside import corpus, shared
from tests.rigs.senders import CheckingSite, checked, mistakes_after_import, note

ANN = "Ann Lee <ann@northwind.example>"


@pytest.fixture(params=["new", "trained"])
def site(tmp_path, request):
    site = CheckingSite(tmp_path)
    return site.train(20) if request.param == "trained" else site


def case(name):
    return shared(f"cases/{name}.eml").read_bytes()


def test_a_correspondent_and_an_answer_pass_where_a_forger_does_not(site):
    message_id = site.send(ANN)
    assert not site.verdict(note(ANN, "pass", PITCH)).is_spam
    assert not site.verdict(note("bob@example.net", None, PITCH, In_Reply_To=message_id)).is_spam
    assert [site.verdict(note(ANN, x, PITCH)).is_spam for x in ("none", "fail", None)] == [True] * 3


def test_a_correspondents_mail_to_two_users_is_spared_for_the_one_who_knows_them(site):
    site.send(ANN)

    def copies(raw):
        [scans] = site.service.scan_all([Incoming(raw, Envelope("", (USER, COLLEAGUE)), Copies.BY_VERDICT)])
        return {scan.users: scan.verdict for scan in scans}

    assert {users: x.is_spam for users, x in copies(note(ANN, "pass", PITCH)).items()} == {
        (USER,): False,
        (COLLEAGUE,): True,
    }
    assert copies(note(ANN))[USER, COLLEAGUE].score == site.verdict(note(ANN), COLLEAGUE).score


def test_an_impostor_gains_nothing_by_copying_good_mail_but_one_sign_tags_nothing(site):
    site.send(ANN, f"Cy Young <{USER}>")
    site.send("sales@northwind.example")
    site.learn("ham", *(note(ANN, number=n) for n in range(5)))
    impostors = (
        note("Ann Lee <ann@northwlnd.example>"),
        note("billing@northwind.example", "fail"),
        note("Cy Young <cy@examp1e.com>"),
    )
    assert [site.verdict(x).is_spam for x in impostors] == [True] * 3
    doubtful = note("Cy Young <cy@other.example>"), note("a@examp1e.com"), note(ANN, "fail", number=9)
    assert [site.verdict(x).is_spam for x in doubtful] == [False] * 3


def test_explain_says_it_in_words_that_add_up(site):
    site.send(ANN, f"Cy Young <{COLLEAGUE}>")
    found = site.service.explain(site.service.read(note("Cy Young <cy@other.example>")), (USER,))
    points = {clue.text: clue.points for clue in found.clues}
    assert points["uses the name of a colleague, from an outside address"] > 1
    assert sum(x.points for x in found.clues) + sum(found.fixed.values()) == pytest.approx(
        found.verdict.score
    )


def test_a_site_that_imported_its_ham_does_not_learn_proof_as_spam(tmp_path):
    site = CheckingSite(tmp_path).train(20)
    for number in range(40):
        site.report(attached(site.deliver(checked(letters.spam(number)))))
    proven, unchecked = (site.verdict(checked(letters.ham(1), x)).score for x in ("pass", None))
    assert proven - unchecked == pytest.approx(-0.3, abs=1e-4)


def test_turning_checks_on_or_off_on_a_trained_site_does_no_harm(tmp_path):
    mail, costs = corpus("inbox")[:600], []
    for number, checks in enumerate([(False, False), (True, True), (True, False)]):
        (folder := tmp_path / str(number)).mkdir()
        tagged, missed = mistakes_after_import(folder, mail, checks)
        costs.append(10 * tagged + missed)
    assert max(costs[1:]) <= costs[0] + 2


def test_a_scam_through_a_real_service_never_tags_its_real_mail(site):
    site.report(attached(site.deliver(case("genuine_service/scam"))))
    assert [site.verdict(case(f"genuine_service/{x}")).is_spam for x in ("scam", "real")] == [True, False]
    site.report(attached(site.deliver(case("genuine_service/real"))), "ham@example.com")
    assert site.verdict(case("genuine_service/scam").replace(b"ubbb8", b"other")).is_spam


def test_a_clone_that_three_users_report_never_tags_the_real_invoice(site):
    real = case("genuine_service/real")
    clone = real.replace(b"=pass", b"=fail").replace(
        b"Payment is due", b"Our bank has changed. Payment is due"
    )
    for number, user in enumerate((USER, COLLEAGUE, "third@example.com")):
        site.report(attached(site.deliver(clone.replace(b"o72o7", b"%d" % number), user)), sender=user)
    assert site.verdict(clone, "fourth@example.com").is_spam
    assert [site.verdict(real, x).is_spam for x in (USER, "fourth@example.com")] == [False, False]


def test_the_bounce_of_our_own_mail_passes_after_backscatter_is_reported(site):
    site.send("ann@remote.example", raw=case("own_bounce/sent"))
    site.report(attached(site.deliver(case("own_bounce/backscatter"))))
    assert not site.verdict(case("own_bounce/bounce")).is_spam
    assert site.verdict(case("own_bounce/backscatter").replace(b"r6g1e", b"other")).is_spam


def test_forwarding_that_broke_the_checks_costs_nothing(site):
    raw = case("forwarded/srs")
    assert not site.verdict(raw).is_spam
    assert site.verdict(raw).score == site.verdict(raw.partition(b"\n")[2]).score


def test_the_same_spam_from_changing_domains_is_missed_at_most_once(site):
    missed = 0
    for number in range(7):
        if not site.verdict(raw := case(f"rotating_senders/spam{number}")).is_spam:
            site.report(attached(site.deliver(raw)))
            missed += 1
    assert missed <= 1


def test_remembered_mail_keeps_the_evidence_about_its_sender(site):
    site.send(ANN, f"Cy Young <{COLLEAGUE}>")
    mail_id = letters.parse(site.deliver(note("Cy Young <cy@examp1e.com>")))["X-Spam-Id"]
    site.catch_up()
    mail, excerpt = site.store.mail.get([mail_id])[mail_id]
    told = summary(
        mail.label,
        True,
        mail.reason,
        mail.fate,
        clues_kept(Extractor(site.settings.features), excerpt, mail.clues),
    )
    assert (
        "because it uses the name of a colleague, from an outside address, and is from a domain that" in told
    )


@pytest.mark.parametrize("checks", [b"Authentication-Results", b"X-Unchecked"])
@pytest.mark.parametrize("forged", [b"payco.example/", b"payco.example"], ids=["links", "links and sender"])
def test_a_word_for_word_clone_never_tags_the_real_mail(site, checks, forged):
    real = case("genuine_service/real").replace(b"Authentication-Results", checks)
    clone = real.replace(b"=pass", b"=none").replace(forged, forged.replace(b"payco", b"other"))
    site.report(attached(site.deliver(clone)))
    assert [site.verdict(x.replace(b"o72o7", b"next")).is_spam for x in (clone, real)] == [True, False]


def test_a_spammer_who_varies_a_passage_is_not_taken_for_a_service_for_long(site):
    endings = (
        "Write to our agent today",
        "This is your last reminder",
        "Act before the month ends",
        "Nobody else has been told",
    )
    variants = [note("awards@example.net", "pass", f"{PITCH} {x}.") for x in endings]
    for raw in variants[:3]:
        site.report(attached(site.deliver(raw)))
    assert Fact.GENUINE not in site.facts(variants[3])
    assert site.verdict(variants[3]).is_spam
