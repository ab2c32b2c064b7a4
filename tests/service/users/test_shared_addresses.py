"""Mail for several recipients, and for addresses that several people read."""

import pytest

from spamd.mail.edits.splicing import splice
from spamd.mail.facts import Fact
from spamd.service.admin.forgetting import forget
from spamd.service.envelope import Envelope
from spamd.service.scan.copies import Copies
from spamd.service.service import Incoming
from spamd.store.remembered import CROWD
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER, pitch
from tests.rigs.senders import CheckingSite, checked
from tests.rigs.site import NO_HINTS, Site

SALES, THIRD, CUSTOMER = "sales@example.com", "third@example.com", "awards@example.net"
EXPANDED = Envelope(CUSTOMER, (USER, COLLEAGUE), originals=(SALES, SALES))
UNEXPANDED = Envelope(CUSTOMER, (SALES,))


def receive(site, raw, envelope):
    """The scans, and the first recipient's copy."""
    [scans] = site.service.scan_all([Incoming(raw, envelope, Copies.BY_VERDICT)])
    for scan in scans:
        site.service.remember(scan)
    site.catch_up()
    return scans, b"".join(splice(raw, scans[0].edits))


def labels(site, raw, envelope):
    return {user: scan.verdict.label for scan in receive(site, raw, envelope)[0] for user in scan.users}


@pytest.fixture
def site(tmp_path, database_url):
    site = CheckingSite(tmp_path, database=database_url, aliases={SALES: [USER, COLLEAGUE]}, **NO_HINTS)
    site.learn("spam", pitch(999))
    return site


@pytest.mark.parametrize("envelope", [EXPANDED, UNEXPANDED], ids=["expanded", "unexpanded"])
def test_a_readers_reply_makes_the_customer_known_to_the_address(site, envelope):
    _, enquiry = receive(site, pitch(1), envelope)
    reply = letters.letter(
        "Re: x", "Gladly.", USER, CUSTOMER, In_Reply_To=letters.parse(enquiry)["Message-ID"]
    )
    site.service.sent(reply, Envelope(USER, (CUSTOMER,), trusted=True))
    site.catch_up()
    site.clock.sleep(10)
    site.catch_up()
    to_colleague = Envelope(CUSTOMER, envelope.recipients[-1:], originals=envelope.originals[-1:])
    scans = [
        receive(site, checked(pitch(2)), x)[0][0] for x in (to_colleague, Envelope(CUSTOMER, (COLLEAGUE,)))
    ]
    assert [Fact.CORRESPONDENT in scan.excerpt.facts for scan in scans] == [True, False]


def test_a_readers_own_word_stands_above_another_readers(site):
    _, enquiry = receive(site, pitch(1), EXPANDED)
    site.report(letters.attached(enquiry), sender=COLLEAGUE)
    site.report(letters.attached(enquiry), "ham@example.com")
    three = Envelope(CUSTOMER, (USER, COLLEAGUE, THIRD), originals=(SALES,) * 3)
    assert labels(site, pitch(2), three) == {USER: "ham", COLLEAGUE: "spam", THIRD: "ham"}


def test_only_a_reader_speaks_for_an_address(site):
    _, unexpanded = receive(site, pitch(1), UNEXPANDED)
    assert (
        site.report(letters.attached(unexpanded), "ham@example.com", THIRD).text == "Learned 1 message as ham"
    )
    _, copied = receive(site, pitch(2), Envelope(CUSTOMER, (USER, THIRD), originals=(SALES, THIRD)))
    site.report(letters.attached(copied), "ham@example.com", THIRD)
    assert labels(site, pitch(3), UNEXPANDED) == {SALES: "spam"}
    assert labels(site, pitch(4), EXPANDED) == {USER: "spam", COLLEAGUE: "spam"}
    site.report(letters.inline(unexpanded), "ham@example.com")
    assert labels(site, pitch(5), UNEXPANDED) == {SALES: "ham"}


def test_naming_a_colleague_as_the_original_recipient_gives_no_say_over_their_mail(site):
    _, own = receive(site, pitch(1), Envelope(CUSTOMER, (USER,), originals=(COLLEAGUE,)))
    site.report(letters.attached(own), "ham@example.com")
    assert site.verdict(pitch(2), COLLEAGUE).label == "spam"


def test_the_original_address_is_believed_only_above_the_mtas_received_line(tmp_path):
    site = Site(tmp_path, policy={"exempt": [SALES]})
    original, mta = f"X-Original-To: {SALES}\r\n".encode(), b"Received: from a\r\n\tby mx with ESMTP\r\n"
    dovecot = b"Received: from mx\r\n\tby mx with LMTP\r\n"
    tops = (original + mta, dovecot + original + mta, mta + original, mta + dovecot + original)
    assert [site.verdict(top + pitch()).reason for top in tops] == ["exempt"] * 2 + ["model"] * 2


def test_forgetting_a_reader_leaves_the_address_with_the_others(site):
    envelope = Envelope(CUSTOMER, (USER, COLLEAGUE, THIRD), originals=("user+x@example.com", SALES, THIRD))
    [scan], _ = receive(site, pitch(1), envelope)
    forget(site.settings, site.store, USER, site.clock.now())
    mail, _ = site.store.mail.get([scan.id])[scan.id]
    assert mail.recipients == {COLLEAGUE: SALES, THIRD: ""} and "user" not in mail.sent_to


def test_mail_for_a_crowd_is_scored_and_indexed_once_and_each_can_report_it(site, monkeypatch):
    crowd, scored, model = [f"u{n}@example.com" for n in range(CROWD)], [], type(site.trainer.model)
    score = model.score
    monkeypatch.setattr(model, "score", lambda *arguments: scored.append(1) or score(*arguments))
    [scan], copy = receive(site, letters.ham(1), Envelope(CUSTOMER, tuple(crowd)))
    assert len(scored) == 1 and site.store.mail.users() == []
    assert site.report(letters.inline(copy), sender=crowd[7]).text.endswith(scan.id)
    assert [len(site.store.mail.index(x)) for x in (crowd[0], crowd[-1], "1@example.com")] == [1, 1, 0]
    receive(site, letters.ham(2), EXPANDED)
    assert site.store.mail.users() == [COLLEAGUE, USER]
