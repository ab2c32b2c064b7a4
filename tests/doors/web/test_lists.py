from tests.doors.web.visitor import deliver
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER

SENDER = "awards@example.net"


def test_a_sender_is_blocked_from_a_message_and_removed_from_the_list(site, admin):
    [key] = deliver(site, letters.pitch())
    page = admin.get(f"/mail/{key}").text
    assert all(f'<option value="{x}">' in page for x in (SENDER, "example.net", USER))
    answer = admin.press("/lists", sender="example.net", scope=USER, rule="block")
    assert f"example.net is blocked for {USER}." in admin.get(answer.headers["Location"]).text
    assert f"example.net is blocked for {USER}, which decides" in admin.get(f"/mail/{key}").text
    assert [site.verdict(letters.pitch(), x).reason for x in (USER, COLLEAGUE)] == ["blocked", "model"]
    admin.press("/lists", sender="example.net", scope=USER, remove="1")
    assert "No sender is allowed or blocked" in admin.get("/lists").text


def test_the_page_says_what_an_allowed_sender_risks_or_lacks(admin):
    for rule, said in (("allow-unverified", "phishing included"), ("allow", "nothing here checks those")):
        answer = admin.press("/lists", sender=SENDER, scope="Example.com", rule=rule)
        banner = (
            admin.get(answer.headers["Location"]).text.partition('role="status">')[2].partition("</p>")[0]
        )
        assert "for everyone @example.com" in banner and said in banner


def test_what_is_no_sender_is_refused_and_shown_as_text(site, admin, served):
    answer = admin.press("/lists", sender="<b>x</b> y", rule="block")
    assert answer.status == 400 and "&lt;b&gt;x" in answer.text
    assert admin.press("/lists", sender="example.net", rule="allow-unverified").status == 400
    assert admin.press("/lists", sender=SENDER, scope="@", rule="block").status == 400
    served.visitor().post("/lists", {"sender": SENDER, "rule": "block"})
    assert site.store.lists.find() == []
