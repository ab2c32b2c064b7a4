"""What a site makes of attachments, from its first message on."""

import functools

import pytest
from msgspec.structs import replace

from spamd.features.signs import LURE, signs_of
from spamd.mail.facts import Fact
from tests.rigs import attachments, letters
from tests.rigs.attachments import FORMS, LOGIN, NEUTRAL, PROGRAM, invitation, pdf, real, zipped
from tests.rigs.outside import shared
from tests.rigs.site import Site

carrying = functools.partial(attachments.carrying, sender="tom@elsewhere.example")

NOTE = (
    "Hi Anna,\n\nthanks for the notes from Tuesday's meeting. I have attached the revised draft, as we "
    "discussed. Let me know if I missed anything, and I'll fix it before the review.\n\nBest,\nTom"
)
INVOICE = """Miller Plumbing Ltd, 12 Mill Lane, Leeds
Invoice 2027-0142
Date: 4 January 2027    Customer number: 5531
Replace kitchen tap    1    85.00
Labour, 2 hours    2    90.00
Subtotal 175.00    VAT 20% 35.00    Total due 210.00 GBP
Payment is due within 30 days by bank transfer. Please quote the invoice number.
Thank you for your business."""
OFFER = f"{letters.PITCH} Exclusive casino bonus, jackpot guaranteed!"
MEETING = "Quarterly planning\nRoom 4, or https://meet.example.org/planning\nAgenda: budget, hiring, roadmap."
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/><text>Miller Plumbing</text></svg>'
ARTICLE = b"<p>" + b"The committee met on Tuesday and went through the plan for the harbour. " * 30
COOKIES = (
    b"<script>var choice = JSON.parse(atob(document.cookie)); function go(x) { window.open(x) }</script>"
)
LURES = {
    "Invoice.pdf": PROGRAM,
    "Invoice.pdf.exe": PROGRAM,
    "Invoice.zip": zipped({"Invoice.exe": PROGRAM}),
    "Order.zip": zipped({"New Order 4471.js": b"//"}),
    "Holiday.zip": zipped({"beach.scr": PROGRAM}),
    "Document.html": LOGIN,
    "Voicemail.svg": b"<svg><script>location=atob('aHR0cA==')</script></svg>",
}
WANTED = {
    "zipped installer": carrying(
        {"setup.zip": zipped({"setup.exe": PROGRAM, "README": b"Hi"})}, NOTE, "Draft"
    ),
    "zipped script": carrying({"scan.zip": zipped({"scan.ps1": b"echo"})}, NOTE, "Draft"),
    "saved page": carrying({"Harbour.html": b"<html>" + LOGIN + ARTICLE + COOKIES}, NOTE, "Draft"),
    "invoice": carrying({"Invoice.pdf": pdf(INVOICE)}, "Your invoice is attached.", "Invoice 2027-0142"),
    "invoice alone": carrying({"Invoice.pdf": pdf(INVOICE)}, "", "Invoice 2027-0142"),
    "logo": carrying({"logo.svg": LOGO, "logo.png": real("wifi.png")}, NOTE, "Draft"),
    "QR code in a signature": carrying({"contact.png": real("code.png")}, NOTE, "Draft"),
    "invitation": carrying({"invite.ics": invitation(MEETING)}, "", "Invitation: Quarterly planning"),
    "locked payslip": carrying({"payslip.pdf": real("locked.pdf")}, "Your payslip is attached.", "January"),
}


@pytest.fixture(scope="module", params=[0, 60], ids=["new", "taught"])
def site(request, tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site")).train(request.param)


@pytest.mark.parametrize("body", ["", NOTE], ids=["empty", "harmless"])
@pytest.mark.parametrize("name", LURES)
def test_a_stranger_s_disguised_program_or_login_form_is_tagged(site, name, body):
    assert site.verdict(carrying({name: LURES[name]}, body)).is_spam


def test_scripts_that_lead_elsewhere_are_tagged(site):
    cases = sorted(shared("cases/script_attachments").iterdir())
    assert [site.verdict(path.read_bytes()).is_spam for path in cases] == [True] * 3


@pytest.mark.parametrize("name", WANTED)
def test_everyday_files_stay_untagged(site, name):
    assert not site.verdict(WANTED[name]).is_spam


@pytest.mark.parametrize("body", ["", NEUTRAL])
@pytest.mark.parametrize("form", FORMS)
def test_text_gets_the_same_verdict_in_a_file(site, form, body):
    moved = (carrying({"file": FORMS[form](text)}, body) for text in (OFFER, NOTE))
    assert [site.verdict(raw).is_spam for raw in moved] == [True, False]


def test_a_correspondent_is_no_stranger(site):
    excerpt = site.service.read(carrying({"secure.html": LOGIN}))
    assert LURE in signs_of(excerpt) and LURE not in signs_of(replace(excerpt, facts=(Fact.CORRESPONDENT,)))


def test_a_colleague_who_has_logged_in_is_no_stranger(site):
    excerpt = site.service.read(carrying({"secure.html": LOGIN}))
    assert LURE not in signs_of(replace(excerpt, authentication=("auth=pass",)))


def test_the_lure_is_explained_by_its_file(site):
    excerpt = site.service.read(carrying({"a.pdf": pdf(NOTE), "login.html": LOGIN}))
    strongest = site.service.explain(excerpt).clues[0]
    assert (strongest.text, strongest.file) == (LURE, "login.html")
