"""SPF, reverse names, DMARC and block lists, against a real DNS server and rbldnsd."""

import asyncio

import pytest

from spamd.config.dns import DnsSettings
from spamd.mail.origin import is_proven
from spamd.senders.block_lists import MAX_LINK_DOMAINS
from spamd.senders.inquiry import Verifier
from spamd.senders.spf import MAX_LOOKUPS
from tests.rigs import letters
from tests.rigs.name_server import NameServer, host, txt
from tests.senders.asking import NOTE, SERVER, STRANGER, checked, results, verifier

POLICIES = {
    "soft": ("~all", "softfail"),
    "neutral": ("?all", "neutral"),
    "a": ("a:out.example.org -all", "pass"),
    "mx": ("mx:example.org -all", "pass"),
    "ptr": ("ptr:example.org -all", "pass"),
    "redirect": ("redirect=example.org", "pass"),
    "macro": ("exists:%{l}.%{ir}.example.org -all", "pass"),
    "explained": ("-all exp=why.silent", "fail"),
    "long": (" ".join(f"ip4:203.0.113.{n}" for n in range(120)) + f" ip4:{SERVER} -all", "pass"),
    "loop": ("include:loop2.example", "permerror"),
    "loop2": ("include:loop.example", "permerror"),
    "void": ("a:a1.example a:a2.example a:a3.example +all", "permerror"),
    "wide": (" ".join(f"mx:wide{n}.example" for n in range(10)), "permerror"),
    "term": ("a:" + "a" * 900, "permerror"),
    "bytes": ("a:é.example", "permerror"),
    "braces": ("a:%{} a:%{d0}.example", "permerror"),
}
RECORDS = [
    txt("example.org", "v=spf1 include:senders.example.org -all"),
    txt("example.org", "something else"),
    txt("senders.example.org", f"v=spf1 ip4:{SERVER} ip6:2001:db8::/64"),
    txt("_dmarc.example.org", "v=DMARC1; p=reject"),
    txt("_dmarc.strict.example", "v=DMARC1; p=reject; aspf=s"),
    txt("mail.strict.example", "v=spf1 +all"),
    host("out.example.org", f"{SERVER},2001:db8::1"),
    "mx-host=example.org,out.example.org",
    "address=/ann.1.2.0.192.example.org/127.0.0.2",
    "ptr-record=9.100.51.198.in-addr.arpa,out.example.org",
    *(txt(f"{name}.example", f"v=spf1 {terms}") for name, (terms, _) in POLICIES.items()),
    *(f"mx-host=wide{n // 10}.example,{n}.hosts.example" for n in range(100)),
    "address=/hosts.example/203.0.113.1",
]
LISTS = {
    "addresses.example:ip4set": ["127.0.0.2", STRANGER],
    "addresses.example:ip6trie": ["2001:db8:bad::/48"],
    "domains.example:dnset": ["test", "bad.example"],
    "all.example:ip4set": ["0.0.0.0/1", "128.0.0.0/1"],
    "blocked.example:ip4set": [":127.255.255.254:", "0.0.0.0/1", "128.0.0.0/1"],
    "parked.example:ip4set": ["127.0.0.2", f"{STRANGER} :203.0.113.1:"],
    "subscriber0key0123456789.paid.example:ip4set": ["127.0.0.2", STRANGER],
}


@pytest.fixture(scope="module")
def dns():
    with NameServer(*RECORDS, lists=LISTS) as dns:
        yield dns


def written_by(address, text="Hello"):
    return letters.letter("Hello", text, address)


@pytest.mark.parametrize("client", [SERVER, "IPv6:2001:db8::1", f"::ffff:{SERVER}"])
async def test_the_domains_own_server_passes(dns, client):
    found = await results(dns, client=client)
    assert found == {"spf=pass example.org", "iprev=pass", "dmarc=pass example.org", "dkim=none"}


async def test_a_forger_fails_even_with_the_domains_name_as_his_reverse_name(dns):
    found = await results(dns, client=STRANGER)
    assert found == {"spf=fail example.org", "iprev=fail", "dmarc=fail example.org", "dkim=none"}


@pytest.mark.parametrize("name", POLICIES)
async def test_spf_policies(dns, name):
    before = len(dns.asked)
    assert f"spf={POLICIES[name][1]} {name}.example" in await results(dns, sender=f"ann@{name}.example")
    assert len(dns.asked) - before < MAX_LOOKUPS + 10


@pytest.mark.parametrize(
    ("sender", "result"),
    [
        ("", "spf=pass senders.example.org"),
        ("SRS0=hash=tt=example.org=ann@srs.example.com", "spf=pass example.org"),
        ("SRS0=hash=tt=example.org=ann@forwarder.example", "spf=none forwarder.example"),
        ('"ann@example.org"@soft.example', "spf=softfail soft.example"),
    ],
)
async def test_spf_judges_the_domain_that_the_client_gave(dns, sender, result):
    assert result in await results(dns, sender=sender, helo="senders.example.org")


@pytest.mark.parametrize(
    ("author", "sender", "result"),
    [
        ("news.example.org", "example.org", "pass"),
        ("example.org", "a.example", "fail"),
        ("strict.example", "mail.strict.example", "fail"),
        ("mail.strict.example", "mail.strict.example", "pass"),
        ("soft.example", "soft.example", "none"),
    ],
)
async def test_dmarc_needs_alignment(dns, author, sender, result):
    excerpt = await checked(verifier(dns), written_by(f"ann@{author}"), sender=f"ann@{sender}")
    assert f"dmarc={result} {author}" in excerpt.authentication
    assert is_proven(excerpt) == (result == "pass")


@pytest.mark.parametrize("client", ["", "[UNAVAILABLE]", "127.0.0.1", "10.0.0.5", "100.64.0.5"])
async def test_nothing_fails_for_want_of_the_true_client(dns, client):
    excerpt = await checked(verifier(dns, address_lists=("addresses.example",)), client=client)
    assert excerpt.authentication == excerpt.listings == ()


@pytest.mark.parametrize("domain", ["example.refused", "example.silent"])
async def test_no_failure_stands_when_the_proof_could_not_be_looked_up(dns, domain):
    assert await results(dns, written_by(f"ann@{domain}"), STRANGER, f"ann@{domain}") == set()


async def test_a_forger_cannot_escape_dmarc_by_a_sender_whose_dns_fails(dns):
    assert "dmarc=fail example.org" in await results(dns, NOTE, STRANGER, "ann@example.refused")


async def test_a_dead_resolver_gives_nothing_and_the_next_one_takes_over(dns):
    dead = Verifier(DnsSettings((dns.silent_address,), ("addresses.example",)), [])
    spare = Verifier(DnsSettings((dns.silent_address, dns.address)), [])
    excerpt, _ = await asyncio.gather(checked(dead), checked(spare))
    assert excerpt.authentication == excerpt.listings == ()
    assert is_proven(await checked(spare)) and str(spare.resolver.servers[0]) == dns.address


async def test_each_name_is_asked_once_however_many_messages_need_it(dns):
    by, before = verifier(dns, address_lists=("addresses.example",)), len(dns.asked)
    found = [*await asyncio.gather(*(checked(by) for _ in range(5))), await checked(by)]
    assert len(set(found)) == 1
    assert len(asked := dns.asked[before:]) == len(set(asked)) > 0


@pytest.mark.parametrize(
    ("client", "author", "text", "listings"),
    [
        (SERVER, "example.org", "http://example.org/", {"addresses.example=clear", "domains.example=clear"}),
        (STRANGER, "mail.bad.example", "Hello", {"addresses.example=client", "domains.example=sender"}),
        (
            "2001:db8:bad::1",
            "example.org",
            "http://a.Bad.example/",
            {"addresses.example=client", "domains.example=link"},
        ),
    ],
)
async def test_lists_name_the_client_the_sender_or_a_link(dns, client, author, text, listings):
    by = verifier(dns, address_lists=("addresses.example",), domain_lists=("Domains.example.",))
    assert set((await checked(by, written_by(f"ann@{author}", text), client)).listings) == listings


@pytest.mark.parametrize("zone", ["all.example", "blocked.example", "parked.example", "list.refused"])
async def test_a_zone_that_lists_everything_or_answers_with_errors_says_nothing(dns, zone):
    excerpt = await checked(verifier(dns, address_lists=(zone, "addresses.example")), client=STRANGER)
    assert excerpt.listings == ("addresses.example=client",)


async def test_a_subscribers_key_is_not_shown(dns):
    by = verifier(dns, address_lists=("subscriber0key0123456789.paid.example",))
    assert (await checked(by, client=STRANGER)).listings == ("paid.example=client",)


async def test_few_links_are_asked_about_and_no_host_name(dns):
    text = "\n".join(f"http://reader7.link{number}.example/" for number in range(200))
    await checked(verifier(dns, domain_lists=("domains.example",)), written_by("ann@example.org", text))
    asked = [name for name in dns.asked if "link" in name]
    assert len(asked) == MAX_LINK_DOMAINS and "reader7" not in "".join(asked)


@pytest.mark.parametrize("spelling", ["IPv6:2001:db8::1", "IPv6:2001:DB8:0:0:0:0:0:1"])
async def test_only_our_own_received_line_shows_a_login_however_it_spells_the_client(dns, spelling):
    def line(address, protocol):
        return f"Received: from a (a [{address}]) by mx.example.com with {protocol} id 1\r\n".encode()

    forged = line(spelling, "ESMTP") + line("IPv6:2001:db8::1", "ESMTPSA")
    assert "auth=pass" not in await results(dns, forged + NOTE, "2001:db8::1")
    assert "auth=pass" in await results(dns, line(spelling, "ESMTPSA") + NOTE, "2001:db8::1")
