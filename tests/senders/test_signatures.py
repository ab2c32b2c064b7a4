"""DKIM and ARC, on mail that OpenDKIM or dkimpy signed."""

import base64
import logging
import random
import re

import dkim
import pytest
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicNumbers
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from dkim.canonicalization import Relaxed, Simple

from spamd.mail.origin import is_proven, was_forwarded
from spamd.senders import canonical_body
from spamd.senders.dkim import MAX_SIGNATURES
from tests.rigs.name_server import NameServer
from tests.rigs.opendkim import OpenDkim
from tests.senders.asking import NOTE, STRANGER, checked, results, verifier

PASS = "dkim=pass example.org"
FORMS = ["simple/simple", "simple/relaxed", "relaxed/simple", "relaxed/relaxed"]
CHANGES = {
    "none": lambda raw: raw,
    "a field on top": lambda raw: b"Received: by mx.example.com\r\n" + raw,
    "a word in the body": lambda raw: raw.replace(b"ten", b"six"),
    "a footer": lambda raw: raw + b"-- \r\nThe list\r\n",
    "empty lines at the end": lambda raw: raw + b"\r\n\r\n",
    "an empty line at the start": lambda raw: raw.replace(b"\r\n\r\n", b"\r\n\r\n\r\n", 1),
    "blanks in the body": lambda raw: raw.replace(b"we  meet", b"we \t  meet"),
    "no blank at a line's end": lambda raw: raw.replace(b"? \r\n", b"?\r\n"),
    "no body": lambda raw: raw.partition(b"\r\n\r\n")[0] + b"\r\n\r\n",
    "a tagged Subject": lambda raw: raw.replace(b"Subject: ", b"Subject: [list] "),
    "a folded Subject": lambda raw: raw.replace(b"Saturday ", b"Saturday\r\n"),
    "a name in capitals": lambda raw: raw.replace(b"Subject: ", b"SUBJECT: "),
    "no Date": lambda raw: re.sub(rb"\nDate: .*", b"", raw),
    "another From": lambda raw: raw.replace(b"From: ann", b"From: bob"),
    "a second From below": lambda raw: raw.replace(b"\nTo:", b"\nFrom: bob@example.org\r\nTo:"),
    "a damaged signature": lambda raw: re.sub(rb"(\sb=.{9}).{8}", rb"\1AAAAAAAA", raw),
    "a damaged body hash": lambda raw: re.sub(rb"bh=.{8}", b"bh=AAAAAAAA", raw),
    "no body hash": lambda raw: re.sub(rb"bh=[^;]*;", b"", raw),
    "an unknown selector": lambda raw: re.sub(rb"\bs=", b"s=gone", raw, count=1),
    "another version": lambda raw: raw.replace(b"v=1", b"v=2"),
}


def rsa_record(exponent, modulus):
    key = RSAPublicNumbers(exponent, modulus).public_key()
    return "p=" + base64.b64encode(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode()


@pytest.fixture(scope="module")
def signer(tmp_path_factory):
    signer = OpenDkim(tmp_path_factory.mktemp("keys"), "example.org", "example.net")
    good = signer.published["rsa._domainkey.example.org"]
    unfit = {
        "revoked": "v=DKIM1; p=",
        "garbled": good[:-40],
        "binary": "v=DKIM1; p=é",
        "sha1": f"{good}; h=sha1",
        "service": f"{good}; s=other",
        "kind": signer.published["ed25519._domainkey.example.org"],
        "weak": rsa_record(65537, 2**511 + 1),
        "costly": rsa_record(2**2000 + 1, 2**2047 + 1),
    }
    signer.published |= {f"{selector}._domainkey.example.org": text for selector, text in unfit.items()}
    return signer


@pytest.fixture(scope="module")
def dns(signer):
    with NameServer(*signer.records) as dns:
        yield dns


# With Ed25519 and simple headers, OpenDKIM 2.11 makes signatures that it fails itself.
@pytest.mark.parametrize(("kind", "form"), [("rsa", x) for x in FORMS] + [("ed25519", x) for x in FORMS[2:]])
async def test_good_and_damaged_mail_gets_opendkims_result(signer, dns, kind, form):
    signed = signer.sign(NOTE, kind=kind, form=form)
    ours = {name: PASS in await results(dns, change(signed)) for name, change in CHANGES.items()}
    assert ours == {name: signer.passes(change(signed)) for name, change in CHANGES.items()}
    assert ours["none"] and not ours["a footer"]
    assert PASS in await results(dns, signed.replace(b"\r\n", b"\n"))


@pytest.mark.parametrize(
    "selector", ["revoked", "garbled", "binary", "sha1", "service", "kind", "weak", "costly"]
)
async def test_an_unfit_key_proves_nothing(signer, dns, selector):
    assert "dkim=permerror example.org" in await results(dns, signer.sign(NOTE, selector=selector))


async def test_what_opendkim_passes_but_a_forger_could_have_made_proves_nothing(signer, dns):
    limited = signer.sign(NOTE, MaximumSignedBytes=1000)
    assert b" l=" in limited.replace(b"\t", b" ") and PASS in await results(dns, limited)
    assert "dkim=policy example.org" in await results(dns, limited + b"Our bank has changed.\r\n")
    assert "dkim=policy example.org" in await results(dns, signer.sign(NOTE, SignatureAlgorithm="rsa-sha1"))
    assert not is_proven(await checked(verifier(dns), b"From: boss@example.org\r\n" + signer.sign(NOTE)))


async def test_other_signatures_neither_crowd_out_the_authors_nor_multiply_lookups(signer, dns):
    other = signer.sign(NOTE, "example.net").removesuffix(NOTE)
    crowd = b"".join(other.replace(b"s=rsa", b"s=crowd%d" % number) for number in range(100))
    assert PASS in await results(dns, crowd + signer.sign(NOTE))
    assert sum(name.startswith("crowd") for name in dns.asked) == MAX_SIGNATURES - 1


async def test_mangled_signatures_give_a_result_and_no_fault(signer, dns, caplog):
    signed, chance, by = signer.sign(NOTE), random.Random(1), verifier(dns)
    junk = [b";", b"=", b"\0", b"\xff", b"; l=", b"; x=1", b"; i=example.org", b"9" * 500, b" " * 3000, b""]
    for _ in range(400):
        at = chance.randrange(16, len(signed) - len(NOTE) - 2)
        raw = signed[:at] + chance.choice(junk) + signed[at + chance.randrange(3) :]
        found = (await checked(by, raw)).authentication
        assert all(re.fullmatch(r"[a-z]+=[a-z]+( [\w.-]+)?", result, re.ASCII) for result in found)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("form", [Simple, Relaxed])
def test_a_body_in_pieces_has_the_form_that_dkimpy_gives_it_whole(form, monkeypatch):
    monkeypatch.setattr(canonical_body, "STEP", 5)
    chance = random.Random(1)
    for _ in range(3000):
        body = (
            b"".join(chance.choices([b"a", b" ", b"\t", b"\r\n", b"\r\n"], k=chance.randrange(20))) + b"\r\n"
        )
        ours = b"".join(canonical_body.canonical_pieces(body, 0, form is Relaxed))
        assert ours == form.canonicalize_body(body)


def sealed(signer, raw, chain):
    found = f"Authentication-Results: example.net; arc={chain}; dkim=pass\r\n".encode()
    key = signer.key_file("rsa").read_bytes()
    return b"".join(dkim.arc_sign(found + raw, b"rsa", b"example.net", key, b"example.net")) + raw


async def test_a_list_that_seals_what_it_changed_is_seen_as_a_forwarder(signer, dns):
    once = sealed(signer, signer.sign(NOTE) + b"The list\r\n", "none")
    twice = sealed(signer, once + b"Another list\r\n", "pass")
    for raw in (once, twice):
        excerpt = await checked(verifier(dns), raw, STRANGER)
        assert {"arc=pass example.net", "dkim=fail example.org"} <= set(excerpt.authentication)
        assert was_forwarded(excerpt) and not is_proven(excerpt)
    for old, new in (
        (b"ten", b"six"),
        (b"arc=none", b"arc=pass"),
        (b"i=1;", b"i=3;"),
        (b"cv=pass", b"cv=none"),
    ):
        assert "arc=fail" in await results(dns, twice.replace(old, new))


@pytest.mark.parametrize("form", ["simple/simple", "relaxed/relaxed"])
@pytest.mark.parametrize(
    "field",
    [b"From : b@example.org", b"Fr\0om: b@example.org", b"From\r: b@example.org", b"Subject: Our new bank"],
)
async def test_a_field_that_is_read_in_place_of_the_signed_one_ends_the_proof(signer, dns, form, field):
    genuine = await checked(verifier(dns), signed := signer.sign(NOTE, form=form))
    forged = await checked(verifier(dns), field + b"\r\n" + signed)
    assert (forged.sender, forged.subject) != (genuine.sender, genuine.subject)
    assert is_proven(genuine) and not is_proven(forged)
