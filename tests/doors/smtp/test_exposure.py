"""Who can connect, and TLS on both sides."""

import socket
import ssl
import subprocess

import msgspec
import pytest
import trustme

from spamd.config.settings import Settings
from spamd.doors.listening.gate import Dismissal, Gate
from spamd.failures import BadSettings
from tests.doors.smtp.rig import LUNCH, without_id
from tests.rigs.next_hop import NextHop
from tests.rigs.outside import program


class Authority:
    def __init__(self, folder):
        self.ca, self.folder = trustme.CA(), folder
        self.ca.cert_pem.write_to_path(folder / "ca.pem")
        self.ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "spamd.pem")
        self.settings = {"certificate": str(folder / "spamd.pem"), "ca": str(folder / "ca.pem")}

    def context(self, purpose, certificate):
        context = ssl.create_default_context(purpose)
        context.verify_mode = ssl.CERT_REQUIRED
        self.ca.configure_trust(context)
        if certificate:
            certificate.configure_cert(context)
        return context


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.mark.parametrize(
    ("host", "allowed"),
    [
        ("127.0.0.1", True),
        ("::1", True),
        ("::ffff:127.0.0.1", True),
        ("192.0.2.1", False),
        ("fe80::1%lo", False),
    ],
)
def test_only_loopback_is_allowed_by_default(host, allowed):
    assert Gate(Settings()).admit(host) == (None if allowed else Dismissal.STRANGER)


async def test_a_client_outside_the_networks_gets_421_but_a_unix_socket_has_its_permissions(start, tmp_path):
    sock = socket.create_server(str(tmp_path / "out"), family=socket.AF_UNIX)
    proxy = await start(networks=["192.0.2.0/24"], sockets={"outbound": sock})
    mta = await proxy.inbound.dial()
    assert [(await mta.hear())[:9] for _ in range(2)] == ["421 4.7.1", ""]
    assert (await proxy.outbound.send()).startswith("250")
    await proxy.outbound.door.stop()
    assert (tmp_path / "out").exists()  # other workers still listen there


async def test_mail_passes_with_verified_certificates_on_both_sides(stack, start, authority):
    certificate = authority.ca.issue_cert("127.0.0.1")
    hop = await stack.enter_async_context(
        NextHop(tls=authority.context(ssl.Purpose.CLIENT_AUTH, certificate))
    )
    proxy = await start(hop.url, inbound={"tls": authority.settings, "relay_tls": authority.settings})
    mta = await proxy.inbound.connect()
    assert (await mta.send()).startswith("451 4.7.0")

    # What follows STARTTLS in the clear is dropped, and so is the earlier EHLO.
    assert (await mta.say(b"STARTTLS\r\nEHLO injected\r\n")).startswith("220")
    await mta.writer.start_tls(
        authority.context(ssl.Purpose.SERVER_AUTH, certificate), server_hostname="127.0.0.1"
    )
    assert (await mta.say("MAIL FROM:<>")).startswith("503")
    assert "STARTTLS" not in await mta.say("EHLO mx")
    for content in (LUNCH, LUNCH * 50_000):
        assert (await mta.send(content)).startswith("250")
        assert without_id(hop.messages[-1].content) == content
    assert [line[:4] for line in hop.commands[:4]] == [b"EHLO", b"STAR", b"EHLO", b"MAIL"]


@pytest.mark.parametrize("certificate", [None, trustme.CA().issue_cert("127.0.0.1")], ids=["none", "foreign"])
async def test_an_mta_without_a_trusted_certificate_gets_nowhere(start, authority, certificate):
    proxy = await start(inbound={"tls": authority.settings})
    mta = await proxy.inbound.connect()
    await mta.say("STARTTLS")
    try:
        await mta.writer.start_tls(
            authority.context(ssl.Purpose.SERVER_AUTH, certificate), server_hostname="127.0.0.1"
        )
        answer = await mta.say("EHLO mx")
    except OSError:
        answer = ""
    assert answer == ""


@pytest.mark.parametrize("fault", ["no TLS", "wrong name", "wrong authority"])
async def test_an_unverified_next_hop_gets_no_mail(stack, start, authority, fault):
    issuer = trustme.CA() if fault == "wrong authority" else authority.ca
    certificate = issuer.issue_cert("mx.example.net" if fault == "wrong name" else "127.0.0.1")
    tls = None if fault == "no TLS" else authority.context(ssl.Purpose.CLIENT_AUTH, certificate)
    hop = await stack.enter_async_context(NextHop(tls=tls))
    answer = await (await start(hop.url, inbound={"relay_tls": authority.settings})).inbound.send()
    assert (answer[:3], "TLS" in answer) == ("451", True)
    assert not any(line.startswith(b"MAIL") for line in hop.commands)


async def test_a_home_made_authority_is_trusted_under_the_defaults_of_python_3_13(
    start, tmp_path, monkeypatch
):
    def strict_by_default(*arguments, create=ssl.create_default_context, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -x509 {new_key} -keyout ca.key -out ca.pem -subj /CN=Home",
        f"req {new_key} -keyout mx.key -out mx.csr -subj /CN=mx -addext subjectAltName=IP:127.0.0.1",
        "x509 -req -in mx.csr -CA ca.pem -CAkey ca.key -copy_extensions copy -out mx.pem",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = {"certificate": f"{tmp_path}/mx.pem", "key": f"{tmp_path}/mx.key", "ca": f"{tmp_path}/ca.pem"}
    monkeypatch.setattr(ssl, "create_default_context", strict_by_default)
    last = await start(inbound={"tls": tls})
    first = await start(f"smtp://127.0.0.1:{last.inbound.address[1]}", inbound={"relay_tls": tls})
    assert await first.inbound.send() == "250 2.0.0 Queued as 1"


async def test_wrong_tls_settings_are_refused_at_start(start, tmp_path):
    with pytest.raises(BadSettings, match=r"missing\.pem: No such file"):
        await start(inbound={"tls": {"certificate": str(tmp_path / "missing.pem")}})
    with pytest.raises(msgspec.ValidationError, match="needs a certificate"):
        await start(inbound={"tls": {}})
