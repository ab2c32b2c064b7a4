import msgspec

from spamd.config.settings import Settings
from spamd.setup.checks.dns_checks import check_dns
from tests.rigs.name_server import NameServer

LISTS = {
    "good.example:ip4set": ["127.0.0.2"],
    "all.example:ip4set": ["0.0.0.0/1", "128.0.0.0/1"],
    "blocked.example:ip4set": [":127.255.255.254:", "0.0.0.0/1", "128.0.0.0/1"],
    "names.example:dnset": ["test"],
}


def findings(**settings):
    return [f"{x.level}: {x.text}" for x in check_dns(msgspec.convert(settings, Settings))]


def test_the_doctor_says_which_lists_work():
    zones = ["good.example", "all.example", "blocked.example", "names.example", "list.refused"]
    with NameServer(lists=LISTS) as dns:
        found = findings(dns={"resolvers": [dns.address], "address_lists": zones, "domain_lists": zones[3:4]})
    assert found == [
        f"ok: the resolver {dns.address} answers",
        "ok: the block list good.example answers",
        "warning: the block list all.example lists everything, so it is set aside",
        "warning: the block list blocked.example answers with the error code 127.255.255.254, "
        "so it is set aside",
        "warning: the block list names.example lacks the test entry that every such list has",
        "warning: the block list list.refused does not answer",
        "ok: the block list names.example answers",
    ]


def test_a_resolver_that_refuses_is_a_problem():
    with NameServer() as dns:
        found = findings(domains=["example.refused"], dns={"resolvers": [dns.address]})
    assert found[-1] == "problem: no resolver answers, so no sender is checked"


def test_without_resolvers_the_doctor_names_only_what_needs_them():
    assert findings() == []
    assert "no block list is asked" in findings(dns={"domain_lists": ["names.example"]})[0]
    policy = {"allow": ["example.org"], "authserv_id": "mx"}
    assert "policy.allow does nothing" in findings(policy=policy, milter={"listen": "127.0.0.1:10030"})[0]
