"""A report decides for true copies, and for no lookalike."""

from urllib.parse import quote

import pytest

from spamd.service.envelope import Envelope
from spamd.service.users.recipients import Recipient
from tests.rigs.letters import COLLEAGUE, PITCH, USER, attached
from tests.rigs.senders import CheckingSite, note

BILLING = "billing@northwind.example"
INVOICE = (
    "Dear customer, your invoice 4711 for March is ready, and comes to 140.00 euros. Payment is due within "
    "thirty days of its date. You can see every line of it, and all earlier ones, at {link} whenever you "
    "like. {line} If anything is unclear, our accounts office is glad to help on working days from nine to "
    "five. We thank you for your custom, and look forward to working with you again in the coming year."
)
COLD = (
    "Hello {name},\n\nOur studio rebuilds slow web shops in ten days at a fixed price. I looked at your site "
    "and saw several things that we could mend. May I send over a short list and a quote?\n\nRegards, Pat"
)
CHINESE = (
    "尊敬的客户，您三月份的账单已经生成，请在三十天内完成付款。{}"
    "如有疑问，请在工作日联系我们的财务部门，感谢您一直以来的支持与信任。"
)


def invoice(result, line="", link="https://northwind.example/i/1", sender=BILLING, **more):
    return note(sender, result, INVOICE.format(line=line, link=link), **more)


@pytest.fixture
def site(tmp_path):
    return CheckingSite(tmp_path)


def overridden(site, raw, *to):
    """The label that a lesson gives it."""
    excerpt = site.service.scan(raw, Envelope("", to or (USER,))).excerpt
    overrides, now = site.service._mirror.overrides, site.clock.now()
    found = (
        overrides.disputing(x, excerpt, now).against(x, Recipient(*to or [USER])) for x in ("ham", "spam")
    )
    return next((x.label for x in found if x), None)


@pytest.mark.parametrize(
    ("forged", "real"), [("fail", "pass"), (None, None), ("none", "none"), ("pass", "pass")]
)
@pytest.mark.parametrize("line", ["Our bank has changed.", "New IBAN: DE89 3704 0044"])
def test_a_clone_with_one_new_line_never_decides_for_the_real_invoice(site, forged, real, line):
    for number in range(3):
        site.report(attached(invoice(forged, line, number=number)), sender=f"staff{number}@example.com")
    assert overridden(site, invoice(forged, line, number=7), COLLEAGUE) == "spam"
    assert overridden(site, invoice(real), "staff1@example.com") is None


def test_the_same_holds_in_a_script_without_spaces(site):
    site.report(attached(note(BILLING, None, CHINESE.format("收款银行已变更。"))))
    copies = (note(BILLING, None, CHINESE.format(line), number=1) for line in ("收款银行已变更。", ""))
    assert [overridden(site, x) for x in copies] == ["spam", None]


def test_a_forgery_that_changes_only_digits_never_decides_for_mail_with_proof(site):
    site.report(attached(invoice("fail", "Account 111.")))
    assert overridden(site, invoice("pass", "Account 222.", number=1)) is None


@pytest.mark.parametrize("sender", [BILLING, "billing@other.example"])
@pytest.mark.parametrize(
    "rewrite",
    [
        lambda url: f"https://links.gateway.example/?url={quote(url, safe='')}",
        lambda url: f"https://links.gateway.example/v3/__{url}__;!!x",
        lambda url: f"https://links.gateway.example/s/x?domain={url.split('/')[2]}",
    ],
)
def test_a_gateway_that_rewrites_links_does_not_make_a_clone_a_copy(site, rewrite, sender):
    def through_gateway(host, sender, number):
        return note(sender, None, INVOICE.format(line="", link=rewrite(f"https://{host}/i")), number=number)

    site.report(attached(through_gateway("evil.example", sender, 0)))
    assert overridden(site, through_gateway("evil.example", sender, 1)) == "spam"
    assert overridden(site, through_gateway("northwind.example", BILLING, 2)) is None


def test_a_ham_lesson_frees_no_other_address_no_forgery_and_no_added_text(site):
    def freed(sender="ann@freemail.example", result="pass", top="", **headers):
        return overridden(site, note(sender, result, top + COLD, number=1, **headers)) == "ham"

    site.report(attached(note("ann@freemail.example", "pass", COLD)), "ham@example.com")
    assert (freed(), freed(result=None)) == (True, True)
    assert not freed("bob@freemail.example")
    assert not freed(result="fail")
    assert not freed(top="Cheap watches on sale today! ")
    assert not freed(Reply_To="ann@other.example")


def test_padding_does_not_hide_a_copy_of_spam(site):
    site.report(attached(note("a@example.net", None, PITCH)))
    assert (
        overridden(site, note("b@example.net", None, f"{PITCH} The heron stood quietly in the reeds."))
        == "spam"
    )


def test_the_same_spam_from_another_domain_is_a_copy_unless_its_sender_has_history(site):
    site.send("pat@studio-c.example")
    site.report(attached(note("pat@studio-a.example", "pass", COLD.format(name="Ann"))))
    copies = (note(f"pat@studio-{x}.example", "pass", COLD.format(name="Mr Cy Young")) for x in "bc")
    assert [overridden(site, x) for x in copies] == ["spam", None]


@pytest.mark.parametrize("claim", [{"link": "https://northwind.example/i"}, {"link": "Northwind's office"}])
def test_a_clone_from_another_domain_never_decides_for_the_one_that_it_names(site, claim):
    site.report(attached(invoice("pass", sender="billing@other.example", **claim)))
    assert overridden(site, invoice("pass", **claim)) is None
