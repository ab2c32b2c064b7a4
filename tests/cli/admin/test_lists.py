"""`spamd allow` and `spamd block`, and what `explain` says of their entries."""

import pytest

from spamd.failures import BadInput, MissingInput
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, pitch

SENDER = "awards@example.net"
PROVEN = b"Authentication-Results: mx.example.com; dkim=pass header.d=example.net\r\n"


def from_client(address, raw=None):
    return f"Received: from out (out [{address}])\r\n\tby mx.example.com id 1A\r\n".encode() + (
        raw or pitch()
    )


def reasons(desk, raw, *users):
    desk.catch_up()
    return [desk.verdict(raw, user).reason for user in users or [USER]]


def test_entries_are_added_listed_and_removed_beside_those_of_the_settings(new_desk, database_url):
    desk = new_desk(database=database_url, policy={"block": ["old.example"]})
    assert desk.run("block", "Awards <Awards@Example.NET>") == f"{SENDER} is blocked for everyone.\n"
    assert reasons(desk, pitch()) == ["blocked"]
    listed = [(x["sender"], x["in_settings"]) for x in desk.json("block", "list")]
    assert listed == [(SENDER, False), ("old.example", True)] and desk.json("allow", "list") == []
    for words in (("allow", "remove", SENDER), ("block", "remove", SENDER, "--user", USER)):
        with pytest.raises(MissingInput):
            desk.run(*words)
    assert desk.run("block", "remove", SENDER) == "Removed 1 entry.\n"
    assert reasons(desk, pitch()) == ["model"]


def test_the_narrowest_scope_and_then_the_narrowest_sender_decides(new_desk):
    desk, elsewhere = new_desk(policy={"authserv_id": "mx.example.com"}), "user@example.org"
    raw = PROVEN + from_client("192.0.2.1")
    desk.run("block", "add", "example.net")
    desk.run("allow", "--domain", "example.com", "example.net")
    assert reasons(desk, raw, USER, elsewhere) == ["allowed", "blocked"]
    desk.run("block", "add", "192.0.2.1", "--user", "User+x@example.com")
    desk.run("allow", "add", SENDER)
    assert reasons(desk, raw, USER, COLLEAGUE, elsewhere) == ["blocked", "allowed", "allowed"]
    [why] = desk.json("explain", desk.receive(raw))
    assert why["because"] == f"192.0.2.1/32 is blocked for {USER}, which decides."
    assert len(why["listed"]) == 3 and all(x.endswith("a narrower entry decides.") for x in why["listed"])


def test_an_allowed_sender_needs_proof_unless_the_admin_takes_the_risk(new_desk):
    desk = new_desk()
    assert "nothing here checks those" in desk.invoke("allow", SENDER).stderr
    assert reasons(desk, PROVEN + pitch()) == ["model"]
    assert "no SPF, DKIM or DMARC check passed for example.net" in desk.run("explain", desk.receive(pitch()))
    assert "Anyone can forge" in desk.invoke("allow", "--unverified", SENDER).stderr
    assert reasons(desk, pitch()) == ["allowed"]
    with pytest.raises(BadInput, match="single address"):
        desk.run("allow", "--unverified", "example.net")


def test_the_envelope_sender_can_be_blocked_but_not_allowed(new_desk):
    desk = new_desk()
    desk.run("allow", "--unverified", "sender@example.net")
    assert reasons(desk, letters.ham(1)) == ["model"]
    desk.run("block", "sender@example.net")
    assert reasons(desk, letters.ham(1)) == ["blocked"]


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("192.0.2.77/25", "192.0.2.127", "192.0.2.128"),
        ("::ffff:192.0.2.1", "192.0.2.1", "192.0.2.10"),
        ("[192.0.2.1]", "IPv6:::ffff:192.0.2.1", "IPv6:2001:db8::1"),
        ("2001:DB8:0::/48", "IPv6:2001:db8:0:ffff::1", "IPv6:2001:db8:1::1"),
    ],
)
def test_a_client_is_named_by_its_network(new_desk, entry, inside, outside):
    desk = new_desk()
    desk.run("allow", entry)
    assert reasons(desk, from_client(inside)) == ["allowed"]
    assert reasons(desk, from_client(outside, from_client(inside))) == ["model"]


def test_a_file_is_taken_whole_or_not_at_all(new_desk):
    desk, lines = new_desk(), "\ufeff# ours\r\nExample.NET  # lottery\r\n\r\n*@bücher.example\r\n"
    with pytest.raises(BadInput, match=r'"192\.0\.2\.300"'):
        desk.run("block", "--file", "-", stdin=f"{lines}192.0.2.300\n".encode())
    assert desk.json("block", "list") == []
    desk.run("block", "--file", "-", stdin=lines.encode())
    assert [x["sender"] for x in desk.json("block", "list")] == ["example.net", "xn--bcher-kva.example"]


def test_a_forgotten_users_entries_go_with_them(new_desk):
    desk = new_desk()
    for user in (USER, COLLEAGUE):
        desk.run("block", SENDER, "--user", user)
    assert reasons(desk, pitch()) == ["blocked"]
    desk.run("forget", USER)
    assert reasons(desk, pitch(), USER, COLLEAGUE) == ["model", "blocked"]
