import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.mail.reader import read_excerpt
from tests.mail import hostile, promises
from tests.rigs.forwarding import MemoryMailbox

FRAGMENTS = [
    *(
        b"\n",
        b"\n\n",
        b"\r\n",
        b"\r",
        b" ",
        b"\t",
        b"\0",
        b":",
        b";",
        b'"',
        b"<",
        b">",
        b"=",
        b"\xff",
        b"\xd0\xb0",
    ),
    *(b"Subject: ", b"From: ", b"From ", b"X-Spam-Flag: ", b"x-spam-id :", b"Resent-From: a@b\n", b"[SPAM] "),
    *(b"Content-Type: multipart/mixed; boundary=b\n", b"\n--b\n", b"\n--b--\n", b"Content-Type: text/html\n"),
    *(
        b"Content-Type: message/rfc822\n\n",
        b"Content-Transfer-Encoding: base64\n",
        b"; charset=utf-16",
        b"=00",
    ),
    *(
        b"=?utf-8?b?",
        b"=?gbk?q?",
        b"?=",
        b"; name*0*=",
        b"%00",
        b"&#0;",
        b"&#xD800;",
        b"<!--",
        b"-->",
        b"<style>",
    ),
    *(
        b"<a href=http://",
        b"<p hidden>",
        b"</p>",
        b"<i style=color:#fff>",
        b"Authentication-Results: mx; a=b",
    ),
]
messages = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=4), max_size=40).map(b"".join)
seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)


@seeded
@given(messages)
def test_any_bytes_give_a_bounded_excerpt(raw):
    promises.check_reader(raw)


@seeded
@given(messages)
def test_editing_any_bytes_leaves_the_body_and_one_copy_of_our_fields(raw):
    promises.check_editor(raw)


@seeded
@given(messages)
def test_any_bytes_can_be_sent_as_a_report(raw):
    promises.check_report(raw, MemoryMailbox(b"From: a@b\n\nhello"))


@seeded
@given(messages.filter(lambda raw: b"utf-16" not in raw))
def test_line_ends_make_no_difference(raw):
    raw = b"A: b\n" + raw.replace(b"\r", b"")
    assert read_excerpt(raw.replace(b"\n", b"\r\n")) == read_excerpt(raw)


@pytest.mark.parametrize("size", [6000, 100_000, 1_500_000, 9_000_000])
@pytest.mark.parametrize("padding", hostile.PADDED)
def test_padding_in_front_of_the_payload_is_no_free_pass(padding, size):
    excerpt = read_excerpt(hostile.PADDED[padding](size))
    assert hostile.PAYLOAD.decode() in excerpt.text
    assert excerpt.text.count("board") <= 1
    assert (excerpt.sender, excerpt.subject) == ("offers@example.net", "Watches")


@pytest.mark.parametrize("trick", hostile.WASTEFUL)
def test_crafted_mail_is_read_and_edited(trick):
    raw = hostile.WASTEFUL[trick](300_000)
    promises.check_reader(raw)
    promises.check_editor(raw)
