import pytest

from spamd.mail.provenance import Provenance, read_provenance

TLS = """(using TLSv1.3 with cipher TLS_AES_256_GCM_SHA384 (256/256 bits)
\t key-exchange X25519 server-signature RSA-PSS (2048 bits))
\t(No client certificate requested)
\t"""


def received(comments="", helo="desk", tail=""):
    return f"Received: from {helo} (desk.example.com [198.51.100.7])\n\t{comments}by mx (Postfix){tail}\n"


def read(fields):
    return read_provenance(f"{fields}\nbody".encode())


@pytest.mark.parametrize("tls", ["", TLS])
def test_the_login_is_read_from_the_line_that_postfix_wrote(tls):
    assert read(received(tls + "(Authenticated sender: sales@example.com)\n\t")).login == "sales@example.com"


@pytest.mark.parametrize(
    "fields",
    [
        received() + received("(Authenticated sender: admin)\n\t"),
        received(helo="(Authenticated sender: admin) by "),
        received(tail=' for <"(Authenticated sender: admin) by "@example.com>'),
    ],
)
def test_a_login_that_the_client_wrote_does_not_count(fields):
    assert read(fields).login is None


@pytest.mark.parametrize(
    "field",
    [
        "Auto-Submitted: auto-replied",
        "Content-Type: multipart/report; report-type=delivery-status",
        "Content-Type: Multipart/Report; report-type=disposition-notification",
        "From: MAILER-DAEMON@example.com (Mail Delivery System)",
        "X-Autoreply: yes",
    ],
)
def test_bounces_and_auto_replies_are_automatic(field):
    assert read(field + "\n").automatic


def test_a_redirected_spam_is_not_automatic_whatever_it_claims():
    found = read("Resent-From: Sales <Sales@example.com>\nAuto-Submitted: auto-generated\n")
    assert found == Provenance(resent_from="sales@example.com", is_forward=True)


def test_a_reply_names_its_parent_and_is_no_forward():
    found = read("Auto-Submitted: no\nSubject: Re: Fwd: a\nIn-Reply-To: <a@example.net>\n")
    assert found == Provenance(in_reply_to=("a@example.net",))
    assert read("Subject: FW: a\n").is_forward
