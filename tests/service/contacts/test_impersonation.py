import pytest

from spamd.mail.facts import Fact
from tests.rigs.letters import COLLEAGUE, attached
from tests.rigs.senders import CheckingSite, checked, note

PRIVATE = "Cy Young <cy@freemail.example>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = CheckingSite(tmp_path_factory.mktemp("site"))
    site.send('"Lee, Ann" <ann@northwind.example>')
    site.send("Customer Service <help@shop.example>")
    site.send("x@example.net", f"Cy Young <{COLLEAGUE}>")
    site.send("x@example.net", "=?utf-8?b?546L5bCP5piO?= <wang@example.com>")
    site.hear_for_weeks(note("PayCo <service@payco.example>"), COLLEAGUE)
    return site


@pytest.mark.parametrize(
    ("sender", "result", "facts"),
    [
        (COLLEAGUE, "fail", {Fact.OWN_DOMAIN}),
        ("it@desk.example.com", "none", {Fact.OWN_DOMAIN}),
        (PRIVATE, "pass", {Fact.COLLEAGUES_NAME}),
        ('"YOUNG, Cy (CEO)" <a@other.example>', None, {Fact.COLLEAGUES_NAME}),
        ("Сy Yоung <a@other.example>", None, {Fact.COLLEAGUES_NAME}),
        ("王 小明 <a@other.example>", None, {Fact.COLLEAGUES_NAME}),
        ("Ann Lee <ann@other.example>", "pass", {Fact.KNOWN_NAME}),
        ("PayCo Billing <a@other.example>", "pass", {Fact.KNOWN_NAME}),
        ("a@examp1e.com", "pass", {Fact.LIKE_OWN_DOMAIN}),
        ("a@xn--exmple-4nf.com", None, {Fact.LIKE_OWN_DOMAIN}),
        ("a@example.com.other.example", None, {Fact.LIKE_OWN_DOMAIN}),
        ("Ann Lee <ann@northwlnd.example>", "pass", {Fact.KNOWN_NAME, Fact.LIKE_KNOWN_DOMAIN}),
        ("a@payco-secure.example", "pass", {Fact.LIKE_KNOWN_DOMAIN}),
        ("service@payco.example", "none", {Fact.FORGED_SERVICE}),
    ],
)
def test_an_impostor_is_noticed(site, sender, result, facts):
    assert site.facts(note(sender, result)) == facts


@pytest.mark.parametrize(
    ("sender", "result"),
    [
        (f"Cy Young <{COLLEAGUE}>", "pass"),
        (f"Cy Young <{COLLEAGUE}>", None),
        (COLLEAGUE, "temperror"),
        ("Ann Lee <ann@northwind.example>", None),
        ("Ann <ann@other.example>", "pass"),
        ("Customer Service <a@other.example>", "pass"),
        ("PayCo <pat@payco.example>", "pass"),
        ("a@example.org", "pass"),
        ("a@mail.northwind.example", "pass"),
        ("a@ship.example", "pass"),
    ],
)
def test_honest_mail_is_no_impostor(site, sender, result):
    assert site.facts(note(sender, result)) == {Fact.NOTHING}


def test_a_colleagues_post_that_a_list_broke_is_no_forgery(site):
    post = checked(note(COLLEAGUE, None, to="talk@lists.example"), "fail", "out.lists.example")
    assert site.facts(post) == {Fact.NOTHING}


def test_a_reply_to_counts_if_it_leads_to_a_stranger_elsewhere(site):
    def facts(address, **headers):
        return site.facts(note("a@other.example", Reply_To=address, **headers))

    assert facts("b@freemail.example") == {Fact.REPLY_ELSEWHERE}
    harmless = facts("b@desk.other.example"), facts(COLLEAGUE), facts("t@l.example", List_Id="<t.l.example>")
    assert harmless == ({Fact.NOTHING},) * 3


def test_a_lookalike_gains_nothing_from_a_stolen_thread(site):
    answer = note("ann@northwlnd.example", In_Reply_To=site.send("ann@northwind.example"))
    assert site.facts(answer) == {Fact.LIKE_KNOWN_DOMAIN}


@pytest.mark.parametrize("vouching", ["written to", "reported as ham"])
def test_a_private_address_that_the_site_knows_is_no_impostor(tmp_path, vouching):
    site = CheckingSite(tmp_path)
    site.send("x@example.net", f"Cy Young <{COLLEAGUE}>")
    if vouching == "written to":
        site.send(PRIVATE, "third@example.com")
    else:
        site.report(attached(note(PRIVATE)), "ham@example.com", "third@example.com")
    assert site.facts(note(PRIVATE)) == {Fact.NOTHING}
    assert site.facts(note(PRIVATE, "fail")) == {Fact.COLLEAGUES_NAME}


def test_a_sender_of_long_standing_does_not_borrow_their_own_name_when_proof_is_missing(tmp_path):
    site = CheckingSite(tmp_path)
    site.hear_for_weeks(note(PRIVATE))
    assert [site.facts(note(PRIVATE, x)) for x in (None, "fail")] == [{Fact.NOTHING}, {Fact.FORGED}]
    assert site.facts(note("Cy Young <cy2@freemail.example>")) == {Fact.KNOWN_NAME}
