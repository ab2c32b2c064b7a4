"""OpenDKIM beside spamd: it verifies before the Subject is tagged, and signs only what users send."""

import contextlib
import socket
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.guides.postfix.set_ups import AFTER, BEFORE, FRIEND, WEBMAIL, submission
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER
from tests.rigs.outside import eventually, free_port, program
from tests.rigs.postfix import Postfix

# Only mail with a login, or marked ORIGINATING, is signed. The public key comes from a file, not DNS.
SETTINGS = """
Background no
Mode sv
Domain example.com
Selector test
KeyFile {folder}/key.pem
RequireSafeKeys no
TestPublicKeys {folder}/keys
InternalHosts 192.0.2.1
MTA ORIGINATING
Canonicalization simple/simple
SignHeaders *
Socket inet:{port}@127.0.0.1
"""


@pytest.fixture
def milter(tmp_path):
    key, port, pem = rsa.generate_private_key(65537, 2048), free_port(), serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo).decode()
    (tmp_path / "key.pem").write_bytes(private)
    (tmp_path / "keys").write_text(f"test._domainkey.example.com p={''.join(public.splitlines()[1:-1])}\n")
    (tmp_path / "opendkim.conf").write_text(SETTINGS.format(folder=tmp_path, port=port))

    def is_up():
        assert process.poll() is None
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program("opendkim"), "-x", tmp_path / "opendkim.conf"]) as process:
        try:
            eventually(is_up)
            yield f"smtpd_milters = inet:127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.mark.parametrize("mode", ["after-queue", "before-queue"])
def test_outbound_mail_is_signed_once_and_inbound_mail_never(milter, tmp_path, mode):
    postfix = Postfix(f"{mode}.master.cf", main=milter)
    daemon = Daemon(tmp_path, policy={"block": [USER]})
    with postfix.behind(daemon), daemon:
        note = letters.letter("Lunch", "Noon?\n.\nGrüße", USER, "team@example.org")
        assert postfix.submit(note, to=["team@example.org"])[0] == 250
        signed = postfix.take("outside").replace(b"\n", b"\r\n")
        assert signed.count(b"DKIM-Signature:") == 1

        assert postfix.send(note, USER)[0] == 250
        assert b"DKIM-Signature:" not in postfix.take()

        assert postfix.send(signed, USER)[0] == 250
        back = letters.parse(postfix.take())
        assert back["Subject"] == "[SPAM] Lunch"
        verified = ["dkim=pass" in result for result in back.get_all("Authentication-Results", [])]
        assert verified == [True] * (mode == "after-queue")


@pytest.mark.parametrize("webmail", [False, True])
@pytest.mark.parametrize("mode", [AFTER, BEFORE])
def test_outbound_mail_verifies_when_postfix_rewrites_its_headers(milter, site, mode, webmail):
    main = f"""{milter}
non_smtpd_milters = $smtpd_milters
milter_macro_defaults = auth_type=sendmail
canonical_maps = inline:{{{USER}=first.last@example.com}}
canonical_classes = header_sender
local_header_rewrite_clients =
"""
    # Port 25 stands in for the recipient's server, which verifies and has no filter.
    theirs = "smtp inet n - n - - smtpd -o milter_macro_defaults="
    rewriting = submission("local_header_rewrite_clients=static:all")
    postfix, _ = site(mode, WEBMAIL[mode], main=main, master=theirs, replace=rewriting)
    (postfix.sendmail if webmail else postfix.submit)(
        letters.letter("Lunch", "Noon?", USER, FRIEND), to=[FRIEND]
    )
    signed = postfix.take("outside").replace(b"\n", b"\r\n")
    assert (letters.parse(signed)["From"], signed.count(b"DKIM-Signature:")) == ("first.last@example.com", 1)
    assert postfix.send(signed, USER)[0] == 250
    assert "dkim=pass" in letters.parse(postfix.take())["Authentication-Results"]


def test_what_opendkim_verified_before_the_queue_reaches_the_allow_list(milter, tmp_path):
    postfix = Postfix("after-queue.master.cf", main=milter)
    daemon = Daemon(tmp_path, policy={"allow": [USER], "authserv_id": "mx.example.com"})
    with postfix.behind(daemon), daemon:
        note = letters.letter("Lunch", "Noon?", USER, FRIEND)
        assert postfix.submit(note, to=[FRIEND])[0] == 250
        for raw, is_allowed in ((postfix.take("outside").replace(b"\n", b"\r\n"), True), (note, False)):
            assert postfix.send(raw, USER)[0] == 250
            assert ("reason=allowed" in letters.parse(postfix.take())["X-Spam-Status"]) == is_allowed


@pytest.mark.parametrize(("mode", "subject"), [(AFTER, "Re: [SPAM] Lunch"), (BEFORE, "Re: Lunch")])
def test_a_reply_loses_our_tag_only_if_it_is_signed_later(milter, site, mode, subject):
    postfix, _ = site(mode, main=milter, master="smtp inet n - n - - smtpd")
    assert postfix.submit(letters.letter("Re: [SPAM] Lunch", "Noon?", USER, FRIEND), to=[FRIEND])[0] == 250
    assert postfix.send(postfix.take("outside").replace(b"\n", b"\r\n"), USER)[0] == 250
    verified = letters.parse(postfix.take())
    assert verified["Subject"] == subject and "dkim=pass" in verified["Authentication-Results"]
