"""Settings of the doors, and the limits that they share."""

from typing import Annotated, Literal

from msgspec import Meta

from spamd.config.addresses import parse_listen, parse_relay
from spamd.config.section import Section, doc

MIB = 1 << 20


class Listener(Section, frozen=True):
    listen: Annotated[str | None, doc("HOST:PORT, or the path of a Unix socket. null turns it off.")] = None
    socket_mode: Annotated[str, doc("Permissions of a Unix socket, in quotes.", pattern="^0?[0-7]{3}$")] = (
        "0660"
    )
    socket_group: Annotated[str | None, doc("Group of a Unix socket. The daemon must be a member.")] = None

    def __post_init__(self) -> None:
        if self.listen is not None:
            parse_listen(self.listen)

    @property
    def socket_path(self) -> str:
        """Empty unless it listens on a Unix socket."""
        return parse_listen(self.listen).path if self.listen else ""


class Tls(Section, frozen=True):
    certificate: Annotated[str | None, doc("PEM file with our certificate chain.")] = None
    key: Annotated[str | None, doc("PEM file with its private key.")] = None
    ca: Annotated[str | None, doc("PEM file of the authorities that vouch for the other side.")] = None

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise ValueError("a key needs its certificate")


class ProxySettings(Listener, frozen=True):
    relay: str = ""
    tls: Annotated[Tls | None, doc("Require STARTTLS from the MTA, and with `ca` its certificate.")] = None
    relay_tls: Annotated[Tls | None, doc("Require STARTTLS and a verified certificate of the next hop.")] = (
        None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        scheme, _ = parse_relay(self.relay)
        if self.tls and not self.tls.certificate:
            raise ValueError("tls needs a certificate, and its key unless that is in the same file")
        if self.relay_tls and scheme == "maildir":
            raise ValueError("relay_tls makes no sense for a Maildir")


Relay = Annotated[
    str, doc("The next hop: smtp://HOST:PORT, lmtp://HOST:PORT, lmtp:///SOCKET or maildir:///FOLDER.")
]


class Inbound(ProxySettings, frozen=True):
    listen: Annotated[str | None, doc("Where the MTA hands over mail from outside.")] = "127.0.0.1:10025"
    relay: Relay = "smtp://127.0.0.1:10026"
    protocol: Annotated[Literal["smtp", "lmtp"], doc("What the listener speaks: smtp or lmtp.")] = "smtp"
    before_queue: Annotated[
        bool, doc("The sender is still connected (smtpd_proxy_filter): it waits 100 s, and can be refused.")
    ] = False


class Outbound(ProxySettings, frozen=True):
    listen: Annotated[
        str | None, doc("Where the MTA hands over mail from logged-in users, and no other.")
    ] = "127.0.0.1:10027"
    relay: Relay = "smtp://127.0.0.1:10028"


class Spamc(Listener, frozen=True):
    tell: Annotated[bool, doc("Let TELL teach. Whoever can connect can then report as any user.")] = False


class Web(Listener, frozen=True):
    hosts: Annotated[tuple[str, ...], doc("Names by which browsers reach it, besides its own address.")] = ()


class Limits(Section, frozen=True):
    message_size: Annotated[int, doc("Largest message in bytes, announced by SIZE.", ge=1024)] = 64 * MIB
    connections: Annotated[int, doc("Open connections per worker.", ge=1)] = 1024
    buffered: Annotated[int, doc("Bytes of mail that a worker holds at once.", ge=1024)] = 256 * MIB
    client_seconds: Annotated[float, doc("How long a client may stay silent.", gt=0)] = 300.0
    relay_seconds: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        doc("How long the next hop may take over one reply. null: 80 with before_queue, else up to 580."),
    ] = None
