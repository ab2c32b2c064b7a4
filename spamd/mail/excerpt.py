"""What we keep of a message."""

import msgspec


class Excerpt(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Bounded in size, and the same whether the message was read in transit or from a mailbox.

    Its encoding is part of the database format: a new field needs a default.
    """

    headers: bytes = b""  # unfolded, one per LF-ended line; without ours, other filters' and a mailbox's
    subject: str = ""  # decoded, without our tag
    sender: str = ""  # the address in From, in lower case
    sender_name: str = ""  # the display name in From, decoded
    message_id: str = ""  # without the angle brackets
    text: str = ""  # what a reader sees
    markup: bytes = b""  # the HTML tags with their attributes
    links: tuple[str, ...] = ()  # URLs in the text and in the markup
    parts: tuple[str, ...] = ()  # type, charset and transfer encoding of each MIME part
    attachments: tuple[str, ...] = ()  # file names
    signs: tuple[str, ...] = ()  # what else was noticed, such as "hidden-text" or "known-correspondent"
    authentication: tuple[str, ...] = ()  # from our own MTA only, such as "dkim=pass example.org"

    def encode(self) -> bytes:
        return _encoder.encode(self)

    @staticmethod
    def decode(data: bytes) -> "Excerpt":
        return _decoder.decode(data)


_encoder = msgspec.msgpack.Encoder()
_decoder = msgspec.msgpack.Decoder(Excerpt)
