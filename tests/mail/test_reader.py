import base64
import quopri

import pytest

from spamd.likeness.copy_key import copy_key
from spamd.likeness.identity import identity
from spamd.mail.domains import link_host, registered_domain
from spamd.mail.edits.splicing import splice
from spamd.mail.edits.writing import Edits
from spamd.mail.reader import read_excerpt

LETTER = b"""\
Received: from out.example.net (out.example.net [203.0.113.5])
\tby mx.example.com (Postfix) with ESMTP id 4F2; Mon, 2 Mar 2026 09:31:00 +0000
From: "Sales, Europe" <Sales@Example.NET>
To: accounts@example.com
Subject: =?utf-8?q?Caf=C3=A9?= prices
Date: Mon, 2 Mar 2026 09:30:00 +0000
Message-ID: <one@example.net>
Content-Type: multipart/mixed; boundary="outer"

preamble
--outer
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Our caf=E9 prices are at https://shop.example.net/list, as prom=
ised.
--outer
Content-Type: application/pdf
Content-Disposition: attachment; filename*0*=utf-8''pr%C3%A9; filename*1="cis.pdf"
Content-Transfer-Encoding: base64

JVBERi0=
--outer--
"""
DELIVERY = b"""\
From sales@example.net Mon Mar  2 09:31:02 2026
Return-Path: <sales@example.net>
X-Original-To: accounts@example.com
Delivered-To: accounts@example.com
Received: from mx.example.com
\tby store.example.com with LMTP id abc; Mon, 2 Mar 2026 09:31:02 +0000
Received: from localhost (localhost [127.0.0.1])
\tby mx.example.com (Postfix) with ESMTP id 5A1; Mon, 2 Mar 2026 09:31:01 +0000
X-Virus-Scanned: amavis at example.com
X-Rspamd-Score: 1.2
X-Spamd-Trial: No id=0
Status: RO
X-UID: 17
"""
SIMPLIFIED = "您好，我公司有各种发票可以优惠代开，欢迎来电咨询"
TRADITIONAL = "您好，我們公司有各種發票可以優惠代開，歡迎來電諮詢"


def text_of(body, charset=None):
    label = f"; charset={charset}" if charset else ""
    return read_excerpt(f"Content-Type: text/plain{label}\n\n".encode() + body).text


def test_a_message_is_read_as_its_recipient_sees_it():
    excerpt = read_excerpt(LETTER)
    assert (excerpt.sender, excerpt.sender_name) == ("sales@example.net", "Sales, Europe")
    assert (excerpt.subject, excerpt.message_id) == ("Café prices", "one@example.net")
    assert excerpt.text == "Our café prices are at https://shop.example.net/list, as promised."
    assert excerpt.links == ("https://shop.example.net/list",)
    assert excerpt.attachments == ("précis.pdf",)
    assert excerpt.parts[1:] == ("text/plain iso-8859-1 quoted-printable", "application/pdf base64")
    assert excerpt.headers.startswith(b"Received: from out.example.net")


@pytest.mark.parametrize("tag", ["[SPAM] ", "***SPAM***", "[垃圾邮件] "])
@pytest.mark.parametrize("subject", [b"Subject: =?utf-8?q?Caf=C3=A9?= prices\n", b"Subject: plain\n", b""])
def test_a_message_gives_the_same_excerpt_in_transit_and_from_a_mailbox(tag, subject):
    sent = LETTER.replace(b"Subject: =?utf-8?q?Caf=C3=A9?= prices\n", subject)
    tagged = b"".join(splice(sent, Edits((("X-Spam-Status", "Yes"),), strip=True, tag=tag)))
    assert read_excerpt(DELIVERY + tagged, (tag,)) == read_excerpt(sent.replace(b"\n", b"\r\n"), (tag,))


def test_lines_may_end_in_a_carriage_return_alone():
    assert read_excerpt(LETTER.replace(b"\n", b"\r")) == read_excerpt(LETTER)


def test_our_tag_is_dropped_after_a_mail_program_has_encoded_it():
    encoded = b"=?UTF-8?B?%b?=" % base64.b64encode("[SPAM] Café prices".encode())
    assert read_excerpt(LETTER.replace(b"=?utf-8?q?Caf=C3=A9?= prices", encoded)) == read_excerpt(LETTER)


def test_a_client_cannot_pass_for_a_local_hop_by_its_greeting():
    raw = b"Received: from [127.0.0.1] (unknown [203.0.113.5]) by mx.example.com\n\nhello"
    assert b"203.0.113.5" in read_excerpt(raw).headers


def test_signatures_do_not_crowd_out_the_fields_that_say_something():
    bulk = b"".join(b"X-Vendor-%d: %b\n" % (number, b"x" * 400) for number in range(30))
    signature = b"DKIM-Signature: v=1; d=example.net; b=" + b"A" * 900 + b"\nARC-Seal: " + b"B" * 900 + b"\n"
    headers = read_excerpt(bulk + signature + LETTER).headers
    assert len(headers) <= 3000
    assert set(read_excerpt(LETTER).headers.splitlines()) < set(headers.splitlines())
    assert b"DKIM-Signature: d=example.net\n" in headers


@pytest.mark.parametrize(
    "label", [None, "gb2312", "GBK", "big5", "utf-8", "iso-8859-1", "us-ascii", "x-unknown"]
)
@pytest.mark.parametrize(
    ("text", "codec"),
    [(SIMPLIFIED, "gb2312"), (TRADITIONAL, "big5"), (TRADITIONAL, "gbk"), (SIMPLIFIED, "utf-8")],
)
def test_chinese_is_read_whatever_its_label_says(text, codec, label):
    assert text_of(text.encode(codec), label) == text


def test_raw_chinese_in_headers_is_read():
    excerpt = read_excerpt("From: 财务部 <a@example.net>\nSubject: 代开发票\n\nhello".encode("gbk"))
    assert (excerpt.sender_name, excerpt.subject) == ("财务部", "代开发票")


def test_a_character_split_over_two_encoded_words_is_whole():
    data = "代开发票".encode("gbk")
    words = b"\n ".join(b"=?gb2312?B?%b?=" % base64.b64encode(half) for half in (data[:3], data[3:]))
    assert read_excerpt(b"Subject: " + words + b"\n\n").subject == "代开发票"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Grüße, schöne Preise", "cp1252", None),
        ("Привет, как ваши дела", "koi8-r", "koi8-r"),
        ("お得な情報です", "iso-2022-jp", "iso-2022-jp"),
        ("お得な情報です", "shift_jis", None),
        ("代开发票", "hz", "hz-gb-2312"),
        ("two bytes each", "utf-16", "utf-16"),
        ("plain words", "ascii", "rot13"),
        ("plain \\u0041", "ascii", "unicode_escape"),
    ],
)
def test_charsets_are_those_of_mail_and_never_python_codecs(text, codec, label):
    assert text_of(text.encode(codec), label) == text


@pytest.mark.parametrize(
    "body",
    [
        b"aGVsbG8gd29ybGQ",
        b"aGVs\nbG8g*d29y bGQ=\n",
        b"aGVsbG8gd29ybGQ=\n-- \nlist footer",
        b"=aGVs=bG8gd29ybGQ=",
    ],
)
def test_sloppy_base64_is_decoded(body):
    assert read_excerpt(b"Content-Transfer-Encoding: BASE64\n\n" + body).text == "hello world"


def test_a_part_without_fields_keeps_its_text():
    raw = b"Content-Type: multipart/mixed; boundary=x\n\n--x\nfirst\n--x\nContent-Type: text/plain\n\nsecond"
    assert read_excerpt(raw).text == "first\nsecond"


def test_a_multipart_without_its_boundary_is_read_as_text():
    assert read_excerpt(b"Content-Type: multipart/mixed; boundary=x\n\nstill shown").text == "still shown"


@pytest.mark.parametrize(
    "disguised",
    ["Fr\u200bee pi\u200d\u2060lls", "Frее рills", "Ｆｒｅｅ 𝐩𝐢𝐥𝐥𝐬", "Free\u00a0pil\u00adls"],
)
def test_disguised_letters_are_folded(disguised):
    excerpt = read_excerpt(f"Subject: {disguised}\n\n{disguised}".encode())
    assert excerpt.text == excerpt.subject == "Free pills"
    assert excerpt.signs or "\u00ad" in disguised


@pytest.mark.parametrize(
    "text", ["А я рос у моря, с iPhone", "Καλημέρα, ο καιρός 5 μm", SIMPLIFIED, "می\u200cخواهم", "👩\u200d💻"]
)
def test_real_text_in_other_scripts_is_left_alone(text):
    excerpt = read_excerpt(b"\n" + text.encode())
    assert (excerpt.text, excerpt.signs) == (text, ())


@pytest.mark.parametrize(
    ("name", "differs"),
    [
        ("help@example.org", True),
        ("Example.org Support", True),
        ("Example.net", False),
        ("J.R. Sales", False),
    ],
)
def test_a_display_name_that_claims_another_domain_is_noted(name, differs):
    signs = read_excerpt(f'From: "{name}" <a@mail.example.net>\n\nhello'.encode()).signs
    assert ("name-differs" in signs) == differs


@pytest.mark.parametrize(
    ("kind", "sign"), [(b"image/png", "image-only"), (b"application/pdf", "attachment-only")]
)
def test_mail_without_text_is_noted(kind, sign):
    assert read_excerpt(b"Content-Type: %b; name=a\n\nAAAA" % kind).signs == (sign,)


def test_authentication_counts_only_from_our_own_mta():
    ours = b"Authentication-Results: mx.example.com; dkim=fail (a; dmarc=pass) header.d=example.net;\n"
    ours += b' spf=pass smtp.mailfrom="; dmarc=pass"@example.org\n'
    forged = b"Authentication-Results: mx.example.com; dkim=pass header.d=example.com\n"
    foreign = b"Authentication-Results: mx.example.com.example.net; dmarc=pass header.from=example.com\n"
    hop = b"Received: from a (a [203.0.113.5]) by mx.example.com\n"
    raw = ours + forged + foreign + hop + forged.replace(b"dkim", b"dmarc") + b"\nhello"
    found = read_excerpt(raw, authserv_id="MX.example.com").authentication
    assert found == ("dkim=fail example.net", "spf=pass example.org")
    assert read_excerpt(raw).authentication == ()
    assert b"Authentication" not in read_excerpt(raw).headers


def test_identity_survives_recoding_but_not_other_content():
    head, body = b"Message-ID: <a@example.net>\nContent-Transfer-Encoding: ", "Café at noon".encode()
    original = identity(read_excerpt(head + b"8bit\n\n" + body))
    assert identity(read_excerpt(head + b"quoted-printable\n\n" + quopri.encodestring(body))) == original
    assert identity(read_excerpt(head + b"8bit\n\nCheap pills")) != original


def test_a_clone_with_other_links_has_another_copy_key():
    key = copy_key(read_excerpt(LETTER))
    assert copy_key(read_excerpt(LETTER.replace(b"shop.example.net/list", b"www.example.net/new"))) == key
    assert copy_key(read_excerpt(LETTER.replace(b"shop.example.net", b"shop.example.org"))) != key


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("HTTP://a.b.Example.co.uk./x", "example.co.uk"),
        ("https://example.org\\@example.net", "example.org"),
        ("www.example.com:8080/a@b", "example.com"),
        ("http://%65xample.net", "example.net"),
        ("http://203.0.113.5/", "203.0.113.5"),
        ("http://[2001:db8::1]:80/", "[2001:db8::1]"),
        ("http://", ""),
    ],
)
def test_a_link_leads_to_the_domain_that_a_browser_would_visit(url, domain):
    assert registered_domain(link_host(url)) == domain
