"""Mail with attachments is one message to every command, and a copy of another only if its files are."""

import pytest
from msgspec.structs import replace

from spamd.likeness.copy_key import copy_key
from spamd.likeness.identity import identity
from spamd.likeness.signature import signature
from spamd.likeness.sketch import sketch
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from spamd.service.scan.verdict import Reason
from spamd.service.users.secret_keys import new_key
from tests.rigs import letters
from tests.rigs.attachments import NEUTRAL, PROGRAM, carrying, pdf, real, with_attached
from tests.rigs.letters import PITCH, USER
from tests.rigs.site import Site

MINUTES = "We agreed to move the release to Thursday, and the plan for the server room will be reviewed then."
TERMS = "These terms govern every order. " + " ".join(letters.HAM_WORDS + letters.SPAM_WORDS) * 3
OFFER = "Our workshop repairs bicycles of all makes, and collects them from your door on any working day."


def learned(site):
    """Without what the site added on arrival."""
    return [replace(Excerpt.decode(x.excerpt), facts=()) for x in site.store.feed.after(0, 100)[1]]


@pytest.mark.parametrize(
    ("body", "first", "second"),
    [
        ("", {"a.pdf": pdf(OFFER)}, {"a.pdf": pdf(MINUTES)}),
        (TERMS, {"a.pdf": pdf(OFFER)}, {"a.pdf": pdf(MINUTES)}),
        (NEUTRAL, {"a.pdf": pdf(OFFER), "b.pdf": pdf(TERMS)}, {"a.pdf": pdf(MINUTES), "b.pdf": pdf(TERMS)}),
        (TERMS, {"a.pdf": pdf("")}, {"a.pdf": pdf("") + b"% another scan\n"}),
    ],
    ids=["no body", "one long body", "one long file", "no text"],
)
def test_messages_that_differ_only_in_their_files_are_no_copies(tmp_path, body, first, second):
    site, one, other = Site(tmp_path).train(20), carrying(first, body), carrying(second, body)
    assert identity(site.service.read(one)) != identity(site.service.read(other))
    site.report(letters.attached(site.deliver(one)))
    assert site.verdict(one).is_spam and site.verdict(other).reason is not Reason.REPORTED


def test_a_report_decides_for_a_near_copy_in_a_file(tmp_path):
    site = Site(tmp_path).train(20)
    first, second = (carrying({f"{n}.pdf": pdf(f"{MINUTES} {TERMS[:200]} {n}")}, number=n) for n in (1, 2))
    site.report(letters.attached(site.deliver(first)))
    assert site.verdict(second).is_spam


def forwarded(text, files):
    quoted = f"Look.\n\n----- Forwarded -----\nFrom: team@example.org\nSubject: Document\n\n{text}"
    return with_attached(letters.letter("Fwd: Document", quoted, USER, "spam@example.com", 99), files)


@pytest.mark.parametrize("text", ["", NEUTRAL])
def test_an_inline_forward_is_matched_by_the_file_that_it_takes_along(tmp_path, text):
    site, raws = Site(tmp_path), [carrying({"a.pdf": pdf(x)}, text) for x in (MINUTES, PITCH, OFFER)]
    for raw in raws:
        site.deliver(raw)
    site.report(forwarded(text, {"a.pdf": pdf(PITCH)}))
    assert learned(site) == [site.service.read(raws[1])]


def test_an_inline_forward_without_the_file_is_matched_by_the_body(tmp_path):
    site = Site(tmp_path)
    site.deliver(raw := carrying({"a.pdf": pdf(TERMS)}, OFFER))
    site.report(forwarded(OFFER, {}))
    assert learned(site) == [site.service.read(raw)]


@pytest.mark.parametrize("wrap", [letters.attached, lambda raw: forwarded(NEUTRAL, {"a.pdf": pdf(OFFER)})])
def test_a_report_of_forgotten_mail_teaches_its_files(tmp_path, wrap):
    site = Site(tmp_path)
    site.report(wrap(carrying({"a.pdf": pdf(OFFER)})))
    assert [excerpt.text.split() for excerpt in learned(site)] == [f"{NEUTRAL} {OFFER}".split()]


def test_a_mailbox_s_line_ends_leave_the_identity_alone(tmp_path):
    message = letters.parse(letters.letter("Meeting", NEUTRAL))
    message.add_attachment("BEGIN:VCALENDAR\nSUMMARY:Lunch\nEND:VCALENDAR\n", "calendar", cte="7bit")
    message.add_attachment(pdf(OFFER), "application", "pdf")
    read, raw = Site(tmp_path).service.read, message.as_bytes()
    assert len(read(raw).digests) == 2 and identity(read(raw)) == identity(read(raw.replace(b"\n", b"\r\n")))


def test_what_is_stored_of_mail_with_no_such_file_is_as_before(tmp_path):
    raw = carrying({"logo.png": real("wifi.png"), "run.vbs": b"' nothing", "a.diff": b"--- a\n"}, PITCH)
    now, before = Site(tmp_path).service.read(raw), read_excerpt(raw)
    assert all(x(now) == x(before) for x in (identity, sketch, copy_key, signature))


def test_one_setting_turns_reading_off(tmp_path):
    raw = carrying({"a.pdf": pdf(PITCH), "b.pdf": PROGRAM})
    assert Site(tmp_path, attachments={"read": False}).service.read(raw) == read_excerpt(raw)


def test_a_secret_address_in_a_file_is_not_kept(tmp_path):
    site = Site(tmp_path, feedback={"secret_addresses": True})
    excerpt = site.service.read(carrying({"a.pdf": pdf(f"Write to spam+{new_key()}@example.com")}))
    assert excerpt.texts == [NEUTRAL, "Write to spam+key@example.com"]
