"""Default settings, and no lesson yet. The letters are model-written, and the starter has seen none."""

import os

import pytest

from spamd.lesson import Source
from spamd.service.envelope import Envelope
from spamd.service.scan.policy import GTUBE
from tests.evaluate.corpora import of_kind
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER, attached, letter, parse, pitch
from tests.rigs.senders import checked
from tests.rigs.site import NO_HINTS, Site

PILLS = letter(
    "Best prices on pills!!",
    "Buy Viagra and Cialis online with no prescription. Lowest prices guaranteed, discreet worldwide "
    "shipping and free bonus pills with every order. Click here now: http://pharmacy.example.net/buy",
    "sales4471@example.net",
)
INHERITANCE = letter(
    "URGENT BUSINESS PROPOSAL",
    "Dear friend, I am the attorney of a late client who left 12.5 million dollars in a bank here, with no "
    "next of kin. I need your assistance to transfer this fund to your account, and you will receive 40% "
    "of it. This transaction is risk free. Send me your full name and phone number in strict confidence.",
    "barrister@example.net",
)
INVOICE = letter(
    "Invoice 2027-0142 for December",
    "Dear customer,\n\nHere is invoice 2027-0142 for the maintenance of your two printers in December. The "
    "total is EUR 238.00 including VAT, due on 31 January. Please quote the invoice number with your bank "
    "transfer. You can download it at https://example.org/invoices/2027-0142\n\nKind regards,\nAccounts",
    "billing@example.org",
)
PARCEL = letter(
    "Your parcel arrives tomorrow",
    "Hello,\n\nYour order 48812 has left our depot, and will be delivered tomorrow between 10:00 and 14:00. "
    "If nobody is in, the driver will take it to the nearest pick-up point. Track your parcel or choose "
    "another day at https://example.org/track/48812\n\nThis message was sent automatically.",
    "no-reply@example.org",
)
ENQUIRY = letter(
    "Price for 40 oak shelves",
    "Hello,\n\nI found your workshop online. We are refitting our bookshop in March and need about 40 oak "
    "shelves, each 90 cm long. Could you send me a quote, and tell me how long delivery would take? I can "
    "send drawings if that helps.\n\nMany thanks",
    "shop@example.org",
)
TEST_MAIL = letter("Test", f"The agenda is below.\n\n{GTUBE}\n")


def scan(site, raw):
    return site.service.scan(raw, Envelope("", (USER,)))


@pytest.mark.parametrize("raw", [pitch(), PILLS, INHERITANCE], ids=["lottery", "pills", "inheritance"])
def test_plain_spam_is_tagged(tmp_path, raw):
    delivered = parse(Site(tmp_path).deliver(raw))
    assert delivered["Subject"].startswith("[SPAM] ") and delivered["X-Spam-Status"].endswith("reason=model")


@pytest.mark.parametrize("raw", [INVOICE, PARCEL, ENQUIRY], ids=["invoice", "parcel", "enquiry"])
def test_everyday_mail_is_spared(tmp_path, raw):
    verdict = Site(tmp_path).verdict(raw)
    assert (verdict.is_spam, verdict.reason) == (False, "model")


def test_one_report_corrects_the_starter_for_near_copies(tmp_path):
    site = Site(tmp_path)
    site.report(attached(site.deliver(pitch(1))), "ham@example.com")
    assert not site.verdict(pitch(2)).is_spam and site.verdict(PILLS).is_spam


@pytest.mark.parametrize("settings", [{}, NO_HINTS, {"model": {"use": "bayes"}}], ids=str)
def test_gtube_is_tagged_whatever_the_model_knows(tmp_path, settings):
    site = Site(tmp_path, **settings)
    assert parse(site.deliver(TEST_MAIL))["X-Spam-Status"].endswith("reason=gtube")
    site.train(12).learn("ham", TEST_MAIL)
    assert parse(site.deliver(TEST_MAIL))["X-Spam-Flag"] == "YES"


def test_gtube_is_tagged_from_an_allowed_sender(tmp_path):
    site = Site(tmp_path, policy={"allow": ["example.org"], "authserv_id": "mx.example.com"})
    verdicts = [site.verdict(checked(raw)) for raw in (INVOICE, TEST_MAIL)]
    assert [(x.is_spam, x.reason) for x in verdicts] == [(False, "allowed"), (True, "gtube")]


def test_the_starter_alone_never_refuses(tmp_path):
    site = Site(tmp_path, policy={"refuse_above": 6})
    alone = scan(site, letters.spam(1))
    assert alone.verdict.score > 6 and alone.verdict.is_spam and not alone.refuse


def test_what_the_sites_own_lessons_call_spam_is_refused(tmp_path):
    site = Site(tmp_path, policy={"refuse_above": 6})
    assert not site.verdict(letters.ham(99)).is_spam
    for number, raw in enumerate(of_kind("personal", 40)):
        site.learn("ham", raw, source=Source.IMPORT)
        site.learn("spam", letters.ham(number), source=Source.IMPORT)
    taught = scan(site, letters.ham(99))
    assert (taught.verdict.reason, taught.refuse) == ("model", True)


@pytest.mark.parametrize("content", [None, b"", b"not a starter"], ids=["absent", "empty", "text"])
def test_a_bad_starter_stops_the_start_with_its_name(tmp_path, content):
    path = tmp_path / "own.npz"
    if content is not None:
        path.write_bytes(content)
    done = Daemon(tmp_path, features={"starter": str(path)}).run("serve", check=False)
    assert done.returncode == os.EX_CONFIG and b"Traceback" not in done.stderr
    assert f"features.starter: {path} is no starter that can be read" in done.stderr.decode()
