import email
import email.policy

import pytest

from spamd.mail.edits.changes import Change, header_changes
from spamd.mail.edits.spam_id import spam_id_of
from spamd.mail.edits.splicing import splice
from spamd.mail.edits.untagging import untagged_reply, untagging_changes
from spamd.mail.edits.writing import Edits

TAG = Edits(tag="[SPAM] ", strip=True)


def edit(raw, edits=TAG):
    return b"".join(splice(raw, edits))


def parsed(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_only_our_fields_and_the_subject_change(newline):
    raw = (
        b"A: 1\nx-spam-FLAG : NO\n more\nSubject: Hi\nX-Spam-Other: kept\nX-Spam-Id: 1\n\nX-Spam-Flag: body\n"
    )
    edited = edit(raw.replace(b"\n", newline), Edits((("X-Spam-Flag", "YES"),), True, "[SPAM] "))
    top = b"X-Spam-Flag: YES\nX-Spam-Prev-Subject: Hi\n"
    rest = b"A: 1\nSubject: [SPAM] Hi\nX-Spam-Other: kept\n\nX-Spam-Flag: body\n"
    assert edited == (top + rest).replace(b"\n", newline)


@pytest.mark.parametrize("tag", ["[SPAM] ", "[Indésirable] "])
@pytest.mark.parametrize(
    "field",
    [
        b"Subject: Hi\r\n",
        b"subject:Hi\r\n\tthere\r\n",
        b"Subject:\r\n Hi\r\n",
        b"Subject: =?utf-8?q?caf=C3=A9?=\r\n",
        b"Subject: =?utf-8?q?" + b"a" * 54 + b"?=\r\n =?utf-8?q?b?=\r\n",
        b"Subject: " + b"word " * 197 + b"end\r\n",
        b"Subject:\r\n",
        b"",
    ],
)
def test_any_subject_is_shown_with_the_tag_in_front(field, tag):
    raw = b"From: a@example.net\r\n" + field + b"\r\nbody"
    edited = edit(raw, Edits(tag=tag))
    assert parsed(edited)["subject"].split() == (tag + (parsed(raw)["subject"] or "")).split()
    assert max(map(len, edited.split(b"\r\n"))) <= 998
    assert edited.isascii()
    assert edit(edited, Edits(tag=tag)) == edited


def test_a_subject_without_blanks_stays_within_the_line_limit():
    edited = edit(b"Subject: " + "é".encode() * 1500 + b"\n\nbody")
    assert max(len(line.decode().encode()) for line in edited.split(b"\n")) <= 998
    assert "".join(parsed(edited)["subject"].split()) == "[SPAM]" + "é" * 1500


def test_every_one_of_several_subjects_is_tagged():
    assert parsed(edit(b"Subject: a\nSubject: b\n\n")).get_all("subject") == ["[SPAM] a", "[SPAM] b"]


def test_a_subject_with_another_of_our_tags_is_left_alone():
    raw = b"Subject: [PHISH] a\n\n"
    assert edit(raw, Edits(tag="[SPAM] ", known_tags=("[PHISH] ",))) == raw


def test_our_fields_are_removed_behind_megabytes_of_others():
    junk = b"X-Junk: a\n" * 300_000
    assert edit(junk + b"X-Spam-Flag: NO\n\nbody", Edits(strip=True)) == junk + b"\nbody"


def test_a_last_field_without_a_line_end_is_removed_alone():
    assert edit(b"A: 1\r\nX-Spam-Flag: NO", Edits(strip=True)) == b"A: 1\r\n"


def test_a_value_cannot_add_a_field():
    assert edit(b"\nbody", Edits((("X-Spam-Label", "a\r\nBcc: b"),))) == b"X-Spam-Label: a Bcc: b\n\nbody"


def test_a_stray_first_line_does_not_continue_our_field():
    edited = edit(b" score=-100\nA: 1\n\nbody", Edits((("X-Spam-Status", "Yes"),)))
    assert edited == b" score=-100\nX-Spam-Status: Yes\nA: 1\n\nbody"


def test_an_mbox_separator_stays_on_top():
    assert edit(b"From a Mon\nA: 1\n\n", Edits((("B", "2"),))) == b"From a Mon\nB: 2\nA: 1\n\n"


def test_a_milter_gets_the_same_edits_as_a_list():
    raw = b"X-Spam-Flag: NO\r\nSubject: a\r\n b\r\nx-spam-flag: NO\r\n"
    assert header_changes(raw, Edits((("X-Spam-Flag", "YES"),), True, "[SPAM] ")) == [
        Change("x-spam-flag", 2, None),
        Change("X-Spam-Flag", 1, None),
        Change("Subject", 1, "[SPAM] a\n b"),
        Change("X-Spam-Prev-Subject", 0, "a\n b"),
        Change("X-Spam-Flag", 0, "YES"),
    ]


@pytest.mark.parametrize("field", ["X-Spam-Id: {}", "X-Spamd-Trial: No, score=1.0\n id={}"])
def test_our_id_is_read_back(field):
    assert spam_id_of(f"{field.format('a1' * 16)}\n\n".encode()) == "a1" * 16
    assert spam_id_of(f"{field.format('other')}\n\n".encode()) is None


def test_a_field_of_ours_is_removed_with_megabytes_of_its_own_lines():
    raw = b"A: 1\nX-Spam-Flag: NO" + b"\n more" * 300_000 + b"\nB: 2\n\nbody"
    assert edit(raw, Edits(strip=True)) == b"A: 1\nB: 2\n\nbody"


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        (b"Re: [SPAM] Offer", "Re: Offer"),
        (b"RE: [SPAM] AW[2]: [SPAM] [NEWS] Offer", "RE: AW[2]: Offer"),
        (b"[team] Re: [SPAM]\n Offer [SPAM]", "[team] Re: Offer [SPAM]"),
        ("回复：[SPAM] 报价".encode(), "回复：报价"),
        (b"Re: [SPAM] =?iso-8859-1?q?Gr=FC=DFe?=", "Re: Grüße"),
        (b"=?utf-8?q?Re:_[SP?=\n =?utf-8?q?AM]_" + b"=C3=BC" * 60 + b"?=", "Re: " + "ü" * 60),
        (b"Re: [SPAM]", "Re:"),
    ],
)
def test_a_reply_loses_our_tag_and_nothing_else(subject, shown, newline):
    before, after = b"A: 1\nSubject: ", b"\nB: 2\n\nSubject: Re: [SPAM] body\n"
    raw, tags = (before + subject + after).replace(b"\n", newline), ("[SPAM] ", "[NEWS] ")
    clean = untagged_reply(raw, tags)
    assert parsed(clean)["Subject"] == shown
    [change] = untagging_changes(raw, tags)
    assert clean == (before + change.value.encode() + after).replace(b"\n", newline)


@pytest.mark.parametrize(
    "fields",
    [
        b"Subject: Re: [SPAM] Offer\nDKIM-Signature: d=example.com",
        b"Subject: Fwd: [SPAM] Offer",
        b"Subject: Re: why does it say [SPAM]?",
        b"Subject: [SPAM] Offer",
        b"Subject: Re: =?iso-8859-1?q?Gr=FC=DFe?=",
        b"A: 1",
    ],
)
def test_signed_mail_forwards_and_the_writers_own_words_keep_their_subject(fields):
    raw = fields + b"\n\nSubject: Re: [SPAM] body\n"
    assert untagged_reply(raw, ("[SPAM] ",)) is raw


def test_an_answer_that_quotes_the_tag_is_not_tagged_twice():
    assert parsed(edit(b"Subject: Re: [SPAM] Offer\r\n\r\n"))["Subject"] == "[SPAM] Re: Offer"
