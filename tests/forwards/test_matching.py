import random

import pytest

from spamd.failures import ReportRefused
from spamd.forwards.head import read_head
from spamd.forwards.matching import find_original, find_originals
from spamd.forwards.report import read_report
from spamd.mail.reader import read_excerpt
from tests.rigs import forwarding
from tests.rigs.forwarding import MemoryMailbox, as_attachment, attach, compose, inline
from tests.rigs.outside import corpus, shared

OFFER = """\
Genuine replica watches at a tenth of the shop price, shipped overnight to your door.
Every model comes boxed, with papers and a warranty of two years.

Order at https://shop.example.net/watches before the stock runs out.
"""
STATEMENT = """\
Your monthly statement is ready. The balance is shown after you sign in, and the
payment falls due on the last working day. See https://bank.example.org/statements now.
"""


def message(text, sender="Offers <offers@example.net>", subject="Watches for less", id="offer", **fields):
    fields |= {"Message_ID": f"<{id}@example.net>", "Date": "Mon, 02 Mar 2026 09:31:00 +0000"}
    return compose(text, subject, sender, **fields)


SPAM = message(OFFER).as_bytes()
GENUINE = message(STATEMENT, "Bank <bank@example.org>", "Your statement", "statement").as_bytes()
CARRIER = attach(message(OFFER), GENUINE)


def found(report, mailbox):
    raw = report if isinstance(report, bytes) else report.as_bytes()
    return find_originals(read_report(read_head(raw), read_excerpt), mailbox)


def ids(report, mailbox):
    return [original.id for original in found(report, mailbox)]


def remembering(raw, *others):
    """A mailbox, and the id of `raw` in it. The others arrived later."""
    mailbox = MemoryMailbox(raw, *others)
    return mailbox, next(iter(mailbox.known))


def delivered(raw, id):
    return f"Return-Path: <>\nX-Spam-Id: {id}\n".encode() + raw.replace(b"Subject: ", b"Subject: [SPAM] ", 1)


@pytest.mark.parametrize("form", ["plain", "html", "both"])
@pytest.mark.parametrize("language", forwarding.LANGUAGES)
@pytest.mark.parametrize("client", forwarding.CLIENTS)
def test_an_inline_forward_teaches_the_original_or_else_the_quoted_text_alone(client, language, form):
    mailbox, id = remembering(SPAM, GENUINE)
    report = inline(SPAM, client, language, form, tag="[SPAM] ")
    assert ids(report, mailbox) == [id]
    [expired] = found(report, MemoryMailbox(GENUINE))
    assert (expired.id, expired.excerpt.text.split(), expired.excerpt.headers) == (None, OFFER.split(), b"")
    assert expired.excerpt.sender == "offers@example.net"


@pytest.mark.parametrize(("above", "subject"), [("----- Forwarded -----", "spam"), ("", "Fwd: Watches")])
def test_quoted_fields_without_a_date_are_recognised(above, subject):
    report = compose(f"Look.\n\n{above}\nFrom: offers@example.net\nSubject: Watches\n\n{OFFER}", subject)
    assert [each.excerpt.text for each in found(report, MemoryMailbox())] == [OFFER.strip()]


def test_a_forward_of_chinese_mail_is_matched():
    head = "From: 财务 <fapiao@example.net>\nSubject: 代开发票\nContent-Type: text/plain; charset=gbk\n\n"
    raw = (head + "您好，我公司有各种发票可以优惠代开，点数从优，验证后付款，欢迎来电咨询。").encode("gbk")
    mailbox, id = remembering(raw, SPAM)
    assert ids(inline(raw, "outlook", "zh", "html"), mailbox) == [id]


def test_the_public_forwards_match_and_the_short_replies_do_not():
    folder = shared("testsets/forwards")
    text = (folder / "gmail_en_body.txt").read_text().split("\n\n", 1)[1]
    head = (folder / "gmail_en_body.txt").read_text().split("\n")
    mailbox, id = remembering(f"{head[1]}\n{head[3]}\n\n{text}".encode(), SPAM)
    bodies = {path.name: path.read_text() for path in folder.glob("*_body*.txt")}
    assert len(bodies) > 80
    for name, body in bodies.items():
        is_reply = name.endswith("variant_4.txt")
        assert ids(compose(body), mailbox) == ([] if is_reply else [id]), name
        for original in found(compose(body), MemoryMailbox()):
            assert original.excerpt.text.startswith(text[:20]), name
        assert is_reply or found(compose(body), MemoryMailbox()), name


def test_corpus_mail_is_told_from_its_threads_and_campaigns():
    messages, chance = [raw for _, raw in corpus("spamassassin")[2000:3000]], random.Random(1)
    mailbox = MemoryMailbox(*messages)
    for raw in chance.sample(messages, 150):
        [original] = found(inline(raw, chance.choice(forwarding.CLIENTS)), mailbox)
        assert (original.excerpt.sender, original.excerpt.text) == (
            read_excerpt(raw).sender,
            read_excerpt(raw).text,
        )


def test_a_picture_without_text_is_matched_by_sender_and_subject():
    raw = message(None, page='<img src="https://example.net/a.png">').as_bytes()
    mailbox, id = remembering(raw, GENUINE)
    assert ids(inline(raw, form="both"), mailbox) == [id]


@pytest.mark.parametrize("sender", ['"help@example.org" <offers@example.net>', "news#7.o'k@example.net"])
def test_an_unusual_sender_is_recognised(sender):
    raw = message(OFFER, sender).as_bytes()
    mailbox, id = remembering(raw)
    assert ids(inline(raw), mailbox) == [id]


def test_daily_notes_that_differ_in_a_line_are_told_apart():
    closing = "Daily delivery schedule, north depot, is attached."
    notes = [
        message(f"{line}{closing}", subject="Daily delivery schedule").as_bytes()
        for line in ("As agreed. ", "")
    ]
    mailbox = MemoryMailbox(*notes)
    assert [id for note in notes for id in ids(inline(note), mailbox)] == list(mailbox.known)


def test_a_signature_is_not_taken_for_the_text_of_an_empty_message():
    assert found(inline(message("").as_bytes(), "outlook"), MemoryMailbox()) == []


def test_an_unknown_reply_is_not_taken_for_the_message_that_it_answers():
    quoted = "".join(f"> {line}\n" for line in STATEMENT.splitlines())
    reply = message(
        f"{OFFER}\nOn 2026-03-02 09:31, bank@example.org wrote:\n{quoted}", subject="Re: Your statement"
    )
    assert ids(inline(reply.as_bytes()), MemoryMailbox(GENUINE)) == [None]


def test_a_reply_and_the_message_that_it_quotes_are_told_apart():
    reply = message(
        "Thanks, noted.\n\n> " + STATEMENT, "Bank <bank@example.org>", "Re: Your statement"
    ).as_bytes()
    mailbox = MemoryMailbox(GENUINE, reply)
    assert ids(inline(GENUINE), mailbox) + ids(inline(reply), mailbox) == list(mailbox.known)


@pytest.mark.parametrize("forward", [as_attachment, lambda raw: inline(raw, with_ids=True)])
def test_a_copied_message_id_does_not_steer_the_lesson(forward):
    spam = message(OFFER, "Bank <bank@example.org>", "Your statement", "statement").as_bytes()
    mailbox, id = remembering(spam, GENUINE)
    assert ids(forward(spam), mailbox) == [id]
    assert ids(forward(spam), MemoryMailbox(GENUINE)) == [None]


@pytest.mark.parametrize("forward", [as_attachment, inline])
def test_a_clone_with_other_links_is_not_taken_for_the_real_thing(forward):
    clone = GENUINE.replace(b"bank.example.org", b"bank.example.net")
    mailbox, id = remembering(clone, GENUINE)
    assert ids(forward(clone), mailbox) == [id]
    assert ids(forward(clone), MemoryMailbox(GENUINE)) == [None]


@pytest.mark.parametrize(
    "forward", [as_attachment, forwarding.redirect, lambda raw: attach(inline(raw), GENUINE)]
)
def test_a_genuine_message_attached_to_a_spam_does_not_steer_the_lesson(forward):
    mailbox, id = remembering(CARRIER, GENUINE)
    assert ids(forward(CARRIER), mailbox) == [id]
    [expired] = found(forward(CARRIER), MemoryMailbox(GENUINE))
    assert (expired.id, expired.excerpt.sender) == (None, "offers@example.net")


def test_a_genuine_message_quoted_in_a_spam_does_not_steer_the_lesson():
    spam = message("Look:\n\n" + inline(GENUINE).get_content()).as_bytes()
    mailbox, id = remembering(spam, GENUINE)
    assert ids(inline(spam), mailbox) == [id]
    assert ids(inline(spam), MemoryMailbox(GENUINE)) == [None]


@pytest.mark.parametrize("forward", [as_attachment, inline])
def test_a_spam_does_not_catch_reports_of_the_message_that_it_embeds(forward):
    mailbox, id = remembering(GENUINE, CARRIER)
    assert ids(forward(GENUINE), mailbox) == [id]


def test_an_id_alone_finds_nothing():
    mailbox, id = remembering(SPAM)
    assert ids(compose(f"X-Spam-Id: {id}", References="<offer@example.net>"), mailbox) == []
    assert find_original(read_excerpt(GENUINE), id, mailbox).id is None


def test_our_id_tells_identical_deliveries_apart():
    mailbox, id = remembering(SPAM, SPAM)
    assert ids(as_attachment(delivered(SPAM, id)), mailbox) == [id]
    assert find_original(read_excerpt(SPAM + b"\nScanned for viruses.\n"), id, mailbox).id == id


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("message/rfc822", None),
        ("application/octet-stream", "a.eml"),
        ("text/plain", "a.txt"),
        ("image/png", None),
    ],
)
def test_an_attached_message_is_found_under_any_type(kind, name):
    mailbox, id = remembering(SPAM)
    assert ids(as_attachment(SPAM, kind=kind, name=name), mailbox) == [id]
    [expired] = found(as_attachment(SPAM, kind=kind, name=name), MemoryMailbox())
    assert expired.excerpt == read_excerpt(SPAM)


def test_fifty_attachments_are_fifty_originals_and_too_many_are_refused():
    many = [message(f"{OFFER} Offer {number}", id=number).as_bytes() for number in range(101)]
    mailbox = MemoryMailbox(*many[:50])
    assert ids(as_attachment(*many[:50], many[0]), mailbox) == list(mailbox.known)
    with pytest.raises(ReportRefused, match="up to 100"):
        found(as_attachment(*many), mailbox)


@pytest.mark.parametrize("with_headers", [True, False])
@pytest.mark.parametrize(
    "pack",
    [
        forwarding.msg_file,
        lambda spam: forwarding.msg_file({0x0037: "FW: look", 0x1000: "see this"}, embedded=spam),
        lambda spam: forwarding.winmail_dat({0x1000: "see this"}, embedded=spam),
        lambda spam: forwarding.winmail_dat({}, file=SPAM),
        lambda spam: forwarding.winmail_dat({}, file=forwarding.msg_file(spam)),
    ],
)
def test_outlook_files_lead_to_the_original(pack, with_headers):
    mailbox, id = remembering(SPAM, GENUINE)
    report = as_attachment(
        pack(forwarding.outlook_properties(SPAM, with_headers)), kind="application/ms-tnef"
    )
    assert ids(report, mailbox) == [id]
    assert [each.excerpt.text for each in found(report, MemoryMailbox())] == [OFFER.strip()]


def test_an_inline_forward_inside_winmail_dat_is_matched():
    mailbox, id = remembering(SPAM)
    packed = forwarding.winmail_dat({0x1000: inline(SPAM, "outlook").get_content()})
    assert ids(attach(compose(""), packed, kind="application/ms-tnef"), mailbox) == [id]


@pytest.mark.parametrize("outer", [as_attachment, lambda raw: inline(raw).as_bytes()])
@pytest.mark.parametrize("inner", [as_attachment, lambda raw: inline(raw).as_bytes()])
def test_a_forward_of_a_forward_leads_to_the_original(outer, inner):
    mailbox, id = remembering(SPAM, GENUINE)
    first = inner(SPAM)
    takes_attachment_along = inner is as_attachment and outer is not as_attachment
    assert ids(attach(inline(first), SPAM) if takes_attachment_along else outer(first), mailbox) == [id]


def test_a_redirect_is_the_original_itself():
    mailbox, id = remembering(SPAM)
    assert ids(forwarding.redirect(delivered(SPAM, id)), mailbox) == [id]
    assert ids(delivered(SPAM, id), mailbox) == [id]
    assert found(forwarding.redirect(SPAM), MemoryMailbox())[0].excerpt == read_excerpt(SPAM)


@pytest.mark.parametrize(
    "report",
    [
        b"",
        compose("this is spam"),
        compose(f"Spam!\n\nDesk: A\nPhone: 555 01\nMail: accounts@example.com\n\n{forwarding.DISCLAIMER}"),
        as_attachment(b""),
        as_attachment(b"%PDF-1.7", kind="application/pdf", name="a.eml"),
        as_attachment(forwarding.msg_file({0x1000: OFFER})[:700], kind="application/octet-stream"),
        as_attachment(b"\x78\x9f\x3e\x22" + b"\xff" * 100, kind="application/ms-tnef"),
    ],
    ids=range(7),
)
def test_a_report_with_nothing_usable_gives_nothing(report):
    colleague = message(forwarding.DISCLAIMER * 2, "Sales <sales@example.com>", "Lunch").as_bytes()
    assert found(report, MemoryMailbox(SPAM, colleague)) == []


def test_an_expired_clone_with_one_new_line_is_not_taken_for_the_real_invoice():
    opening = "Dear customer, please find below the invoice for the work that we did in January.\n"
    rest = "Payment is due within thirty days by transfer.\nThank you for your business, and best wishes.\n"
    real, clone = (message(opening + x + rest).as_bytes() for x in ("", "Our bank has changed.\n"))
    mailbox, id = remembering(real)
    assert (ids(inline(real), mailbox), ids(inline(clone), mailbox)) == ([id], [None])


def test_another_message_with_the_same_opening_and_footer_is_not_taken_for_an_expired_one():
    expired = message(OFFER + STATEMENT, subject="A second letter").as_bytes()
    assert ids(inline(expired), MemoryMailbox(SPAM)) == [None]


def test_an_expired_reply_is_not_taken_for_the_message_below_its_quoted_fields():
    fields = "From: bank@example.org\nSent: 2026-03-02 09:31\nTo: all@example.net\nSubject: Your statement"
    reply = message(f"{OFFER}\n{fields}\n\n{STATEMENT}", subject="Re: Your statement")
    assert ids(inline(reply.as_bytes()), MemoryMailbox(GENUINE)) == [None]


@pytest.mark.parametrize("client", forwarding.CLIENTS)
@pytest.mark.parametrize("reply", ["Thanks.\n\n{}\n\n{}", "{}\n\n{}\nThanks."])
def test_an_expired_short_reply_does_not_teach_the_message_that_it_answers(client, reply):
    fields = "From: bank@example.org\nSent: 2026-03-02 09:31\nTo: all@example.net\nSubject: Your statement"
    raw = message(reply.format(fields, STATEMENT), subject="Re: Your statement").as_bytes()
    assert ids(inline(raw, client), MemoryMailbox(GENUINE)) == [None]


def test_a_forward_from_another_domain_of_the_site_leads_to_the_original():
    mailbox, id = remembering(SPAM, GENUINE)
    first = inline(SPAM)
    first.replace_header("From", "Sales <sales@other.example>")
    assert ids(inline(first.as_bytes()), mailbox) == [id]


LETTER = "".join(
    f"Item {number * 7919} of the catalogue costs {number * 37} euros.\n" for number in range(60)
)


def test_a_quotation_that_was_cut_short_finds_its_original():
    mailbox, id = remembering(message(LETTER).as_bytes(), GENUINE)
    assert ids(inline(message(LETTER[:500]).as_bytes()), mailbox) == [id]


@pytest.mark.parametrize("text", ["", "Call me", OFFER])
def test_another_time_and_an_unmarked_disclaimer_do_not_hide_the_original(text):
    mailbox, id = remembering(message(text).as_bytes(), GENUINE)
    fields = "From: offers@example.net\nSent: 2026-03-02 15:02\nSubject: Watches for less"
    report = compose(f"{fields}\n\n{text}\n{forwarding.DISCLAIMER * 9}", "FW: Watches for less")
    assert ids(report, mailbox) == [id]


@pytest.mark.parametrize("sender", ["sales@example.com", "offers@example.net"])
def test_a_message_without_text_is_not_crowded_out_by_mail_that_shares_the_disclaimer(sender):
    others = [message(f"{STATEMENT}{forwarding.DISCLAIMER}", sender, id=n).as_bytes() for n in range(60)]
    mailbox, id = remembering(raw := message("").as_bytes(), *others)
    assert ids(inline(raw), mailbox) == [id]


def test_every_clue_together_finds_nothing_without_the_text():
    mailbox, _ = remembering(message(None, page=f"<p>{OFFER[:150]}</p>").as_bytes())
    assert ids(inline(message(LETTER).as_bytes(), with_ids=True), mailbox) == [None]


def test_a_message_that_begins_with_quoted_fields_keeps_them_in_its_text():
    text = f"> From: bank@example.org\n> Date: 2026-03-01 08:15\n\n{OFFER}"
    fields = "From: offers@example.net\nSent: 2026-03-02 09:31\nSubject: Watches"
    [original] = found(compose(f"{fields}\n{text}", "FW: Watches"), MemoryMailbox())
    assert "08:15" in original.excerpt.text
