"""What we keep of a message."""

import msgspec


class Attached(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What one file added to an excerpt. Its text and links follow the body's, in the order of the files."""

    name: str = ""
    digest: str = ""  # of its bytes; empty if only its name was judged
    lines: int = 0  # of the text
    links: int = 0
    signs: tuple[str, ...] = ()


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
    signs: tuple[str, ...] = ()  # what else was noticed, such as "hidden-text"
    # What we or our own MTA checked, such as "dkim=pass example.org". A check that was not made has no entry.
    authentication: tuple[str, ...] = ()
    # For each block list that answered: "ZONE=client", "ZONE=sender" and "ZONE=link", or else "ZONE=clear".
    listings: tuple[str, ...] = ()
    files: tuple[Attached, ...] = ()
    returned_ids: tuple[str, ...] = ()  # the Message-IDs that a bounce quotes
    facts: tuple[str, ...] = ()  # what the site knew of the sender on arrival; empty unless it was scanned

    @property
    def texts(self) -> list[str]:
        """The body's text, and then each file's."""
        rest, texts = self.text, []
        for file in reversed(self.files):
            pieces = rest.rsplit("\n", file.lines)
            rest = pieces.pop(0) if len(pieces) > file.lines else ""
            texts.append("\n".join(pieces))
        return [rest, *reversed(texts)]

    @property
    def body_text(self) -> str:
        """What an inline forward quotes."""
        return self.texts[0] if self.files else self.text

    @property
    def body_links(self) -> tuple[str, ...]:
        return self.links[: len(self.links) - sum(file.links for file in self.files)]

    @property
    def digests(self) -> list[str]:
        return [file.digest for file in self.files if file.digest]

    @property
    def checks(self) -> tuple[str, ...]:
        """All that was found out about the sender, as people are shown it."""
        return self.authentication + self.listings

    def encode(self) -> bytes:
        return _encoder.encode(self)

    @staticmethod
    def decode(data: bytes) -> "Excerpt":
        return _decoder.decode(data)


_encoder = msgspec.msgpack.Encoder()
_decoder = msgspec.msgpack.Decoder(Excerpt)
