"""sales@ goes to two readers, in each set-up and by each kind of alias."""

import smtplib

import pytest

from tests.guides.mail import await_match, is_flagged, taught
from tests.guides.postfix.set_ups import AFTER, BEFORE, FRIEND, RELEASED
from tests.rigs import letters, snippets
from tests.rigs.daemon import Daemon
from tests.rigs.letters import COLLEAGUE, USER, parse, pitch
from tests.rigs.outside import eventually, free_port
from tests.rigs.postfix import STRANGER, Postfix

MILTER = "milter.master.cf"
SALES, SUPPORT = "sales@example.com", "support@example.com"
ALIASES = {
    "virtual": f"virtual_alias_maps = inline:{{ {{{SALES} = {USER} {COLLEAGUE}}}, {SUPPORT}={USER} }}",
    "local": "alias_maps = inline:{ {sales = user, colleague}, support=user,\n"
    "  user={folder}/mail/user/, colleague={folder}/mail/colleague/ }",
}


@pytest.fixture
def office(tmp_path, request):
    mode, kind = request.param
    ports = {10029: free_port()}
    files = (
        ("milter.main.cf", MILTER) if mode == MILTER else (RELEASED[AFTER] if mode == "released" else mode,)
    )
    postfix = Postfix(*files, recipients=kind, main=ALIASES[kind], replace=ports)
    daemon = Daemon(tmp_path, postfix_config=str(postfix.config), policy={"exempt": [SUPPORT]})
    if mode == MILTER:
        daemon.configure(**snippets.settings("postfix/milter.yaml", ports))
    else:
        postfix.behind(daemon)
        daemon.configure(inbound={"before_queue": mode == BEFORE})
    with postfix, taught(daemon):
        yield postfix, daemon


def offices(*modes, kinds=tuple(ALIASES)):
    return pytest.mark.parametrize(
        "office", [(x, kind) for x in modes for kind in kinds], indirect=True, ids="-".join
    )


def copies(postfix, raw, *to, names=("user", "colleague")):
    assert postfix.send(raw, to=to)[0] == 250, postfix.log
    return [postfix.take(name) for name in names]


@offices(AFTER, BEFORE, MILTER, "released")
def test_one_readers_report_and_reply_count_for_the_address(office):
    postfix, daemon = office
    enquiry, _ = tagged = copies(postfix, pitch(1), SALES)
    assert all(map(is_flagged, tagged))
    assert postfix.submit(letters.inline(enquiry, to="ham@example.com"), to=["ham@example.com"])[0] == 250
    await_match(daemon, enquiry)
    assert not any(map(is_flagged, copies(postfix, pitch(2), SALES)))
    [private] = copies(postfix, pitch(3), COLLEAGUE, names=["colleague"])
    assert is_flagged(private)

    subject, answered = f"Re: {parse(enquiry)['Subject']}", parse(enquiry)["Message-ID"]
    reply = letters.letter(subject, "Gladly.", USER, STRANGER, In_Reply_To=answered)
    assert postfix.submit(reply, to=[STRANGER])[0] == 250
    assert parse(postfix.take("outside"))["Subject"] == "Re: You have won"

    [exempt] = copies(postfix, pitch(4), SUPPORT, names=["user"])
    assert "reason=exempt" in parse(exempt)["X-Spam-Status"]

    # A colleague's own mail stays unmatched, even with its id in hand.
    secret = letters.letter("Salary", "Your figures for the next quarter are ready. " * 3, FRIEND, COLLEAGUE)
    assert (
        postfix.submit(letters.attached(*copies(postfix, secret, COLLEAGUE, names=["colleague"])))[0] == 250
    )
    eventually(lambda: "originals=unmatched" in daemon.log)
    found = {x["id"] for x in daemon.json("log", "--recipient", SALES)}
    assert len(found) == 2 and parse(enquiry)["X-Spam-Id"] in found


@offices(AFTER, BEFORE, "released", kinds=["virtual"])
def test_a_second_recipient_defeats_no_report(office):
    postfix, daemon = office
    [own] = copies(postfix, pitch(1), USER, names=["user"])
    assert postfix.submit(letters.attached(own), to=["ham@example.com"])[0] == 250
    await_match(daemon, own)
    assert list(map(is_flagged, copies(postfix, pitch(2), USER, COLLEAGUE))) == [False, True]
    postfix.settle()
    assert not postfix.mailbox("user") + postfix.mailbox("colleague")


@offices(AFTER, BEFORE, MILTER, "released", kinds=["virtual"])
def test_a_sender_cannot_claim_an_exempt_address(office):
    postfix, _ = office
    claim = f"ORCPT=rfc822;{SUPPORT}"
    with smtplib.SMTP("127.0.0.1", postfix.smtp, local_hostname="client.example.net", timeout=120) as client:
        client.ehlo()
        for recipients in ([USER], [COLLEAGUE, SALES]):  # with two, the Received line names neither
            client.mail(STRANGER)
            assert client.docmd("RCPT", f"TO:<{recipients[0]}> {claim}")[0] == 250
            assert all(client.rcpt(x)[0] == 250 for x in recipients[1:])
            forged = f"X-Original-To: {SUPPORT}\r\nReceived: by a\r\n\tfor <{SUPPORT}>; Sat\r\n"
            assert client.data(forged.encode() + pitch(1))[0] == 250
            assert is_flagged(postfix.take(recipients[0].partition("@")[0]))


@offices(AFTER, "released", kinds=["virtual"])
def test_an_exempt_alias_stays_exempt_beside_another_recipient(office):
    postfix, _ = office
    assert list(map(is_flagged, copies(postfix, pitch(1), SUPPORT, COLLEAGUE))) == [False, True]
