"""Fuzzes the checks of the sender with atheris. Not part of CI. Every DNS answer is made in memory.

python -m tests.fuzz.senders signed|records|answers [-max_total_time=600]

An input is a message; the text of each TXT record, one a line; or the DNS's answer to every query.
"""

import asyncio
import logging
import re
import tempfile

import atheris

from tests.fuzz.running import fuzz

with atheris.instrument_imports(include=["spamd.senders", "spf", "dkim", "dns"]):
    import dkim
    import dns.message
    import dns.rrset
    from dns.nameserver import Do53Nameserver

    from spamd.config.dns import DnsSettings
    from spamd.senders import inquiry
    from tests.rigs.opendkim import OpenDkim
    from tests.senders.asking import NOTE, SERVER, checked

SETTINGS = DnsSettings(("127.0.0.1:1",), address_lists=("list.example",), domain_lists=("list.example",))
LOOP = asyncio.new_event_loop()
OTHERS = {
    "A": [SERVER, "127.0.0.2"],
    "AAAA": ["2001:db8::1"],
    "MX": ["1 out.example.org."],
    "PTR": ["a.example."],
}
POLICIES = [
    "v=spf1 ip4:192.0.2.0/31 ip6:2001:db8::/64 a/24//64 mx:%{d2} ptr exists:%{ir}.%{l1r+-}._.%{d} -all",
    "v=spf1 ?include:%{h}.example exp=%{s}.example redirect=%{v}.%{p}.example",
]
DMARC = "v=DMARC1; p=reject; adkim=s; aspf=s"


def signed_mail():
    """With a signature of each kind and a seal, and the records of their keys."""
    with tempfile.TemporaryDirectory() as folder:
        signer = OpenDkim(folder, "example.org")
        rsa = signer.key_file("rsa").read_bytes()
        raw = signer.sign(signer.sign(NOTE, form="simple/simple"), kind="ed25519")
    raw = b"Authentication-Results: mx.example.org; arc=none\r\n" + raw
    seal = dkim.arc_sign(raw, b"rsa", b"example.org", rsa, b"mx.example.org")
    return b"".join(seal) + raw, list(signer.published.values())


SIGNED, KEYS = signed_mail()


def check(raw, answer, client=SERVER):
    async def ask(self, request, *arguments, **options):
        return answer(request)

    Do53Nameserver.async_query = ask
    found = LOOP.run_until_complete(checked(inquiry.Verifier(SETTINGS, ["example.com"]), raw, client))
    assert all(re.fullmatch(r"[\w.-]+=\w+( [a-z0-9._-]+)?", x) for x in found.checks), found.checks
    return found.checks


def with_texts(texts):
    def answer(request):
        response, question = dns.message.make_response(request), request.question[0]
        name, kind = question.name, question.rdtype.name
        own = texts[:1] if name[0] == b"rsa" else texts[1:2] if name[0] == b"ed25519" else texts[2:]
        found = response.find_rrset(response.answer, name, question.rdclass, question.rdtype, create=True)
        found.update(dns.rrset.from_text_list(name, 60, "IN", kind, OTHERS.get(kind, [])))
        for text in own if kind == "TXT" else ():
            pieces = [text[at : at + 255] for at in range(0, len(text) or 1, 255)]
            found.add(dns.rdata.get_rdata_class(found.rdclass, found.rdtype)(1, 16, pieces), 60)
        return response

    return answer


SOUND = [x.encode() for x in (*KEYS, POLICIES[0], DMARC)]


def signed(data):
    check(data, with_texts(SOUND))


def records(data):
    check(SIGNED, with_texts(data.split(b"\n")[:8]), SERVER if len(data) % 2 else "2001:db8::1")


def answers(data):
    def answer(request):
        """With our own id and question, or dnspython would not take it."""
        asked = request.to_wire()
        question = asked[12 : 12 + len(request.question[0].name.to_wire()) + 4]
        header = asked[:2] + bytes([0x80, data[0] if data else 0]) + b"\0\1" + data[1:7]
        try:
            return dns.message.from_wire(header + question + data[7:], ignore_trailing=True)
        except dns.exception.DNSException:
            raise dns.exception.FormError from None

    check(SIGNED, answer)


def record(kind, data, name=b"\xc0\x0c"):
    return name + bytes([0, kind, 0, 1, 0, 0, 0, 60]) + len(data).to_bytes(2) + data


def reraise(error):
    raise SystemExit(error) from error


SEEDS = {
    signed: [SIGNED, b"Received: from a (a [192.0.2.1])\r\n\t(Authenticated sender: a)\r\n" + SIGNED],
    records: [b"\n".join([*SOUND[:2], x.encode(), DMARC.encode()]) for x in POLICIES],
    answers: [
        b"\0\0\4\0\0\0\0"
        + record(16, b"\x0fv=spf1 mx ptr a\x02 a")
        + record(1, b"\x7f\0\0\2")
        + record(15, b"\0\1\1a\xc0\x0c")
        + record(12, b"\1a\7example\0"),
        b"\0\0\2\0\0\0\0" + record(5, b"\1a\0") + record(16, b"\x08v=DMARC1", b"\1a\0"),
        b"\3\0\0\0\1\0\0" + record(6, b"\0\0" + bytes(20), b"\0"),
    ],
}

if __name__ == "__main__":
    logging.disable()
    inquiry.describe_fault = reraise
    assert {"dkim=pass example.org", "arc=pass example.org"} <= set(check(SIGNED, with_texts(SOUND)))
    fuzz(SEEDS)
