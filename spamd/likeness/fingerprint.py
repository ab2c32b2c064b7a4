"""Tells a true copy of a lesson's message, for which the lesson decides, from a lookalike.

A clone or a scam differs from real mail by the one passage that matters. So a copy of junk must have every
passage of it, and a copy of wanted mail must have no passage of its own.
"""

import re
from hashlib import blake2b
from zlib import crc32

import msgspec

from spamd.likeness.letters import squeeze
from spamd.likeness.signature import signature
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.origin import proof_of, reply_address

LONGEST_CHANGE = 3  # words in a row: a name or a date, and less than a sentence
CAMPAIGN_WORDS = 20  # strangers write the same shorter text by chance

# A number, an address or a link.
_VARIABLE = re.compile(r"(?<![!-~])[!-/;-?A-~]*+(?=[0-9:@])[!-~]*?(?:[0-9@]|://)[!-~]*+")
_WIDE = r"\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_WIDE}]|[^\W_{_WIDE}]++")
_ASCII_WORDS_APART = bytes(x if chr(x).isalnum() else ord(" ") for x in range(256))
_EDGE = b"\0\0"


class Fingerprint(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Its encoding is part of the database format. Hashes stand for the addresses."""

    signature: bytes = b""
    wording: bytes = b""  # one byte for each word
    sender: int = 0
    reply_domain: int = 0
    proof: bool | None = None
    campaign: str = ""  # empty if only mail with the same copy key can be a copy
    claims: tuple[int, ...] = ()  # the domains that its address or its display name stands for
    unopened: bool = False  # taken before spamd read attachments, so it says nothing of what is in them

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    def decode(data: bytes) -> "Fingerprint":
        return _decoder.decode(data) if data else Fingerprint()


_decoder = msgspec.msgpack.Decoder(Fingerprint)


def fingerprint(excerpt: Excerpt, unopened: bool = False) -> Fingerprint:
    words = _words(_VARIABLE.sub(" 0 ", excerpt.text.lower()))
    name = _WORD.findall(excerpt.sender_name)[:3]
    names = (*name, "".join(name[:2]), "".join(name))
    return Fingerprint(
        signature(excerpt),
        bytes([crc32(word) & 0xFF for word in words]),
        sender_hash(excerpt.sender),
        crc32(address_domain(reply_address(excerpt)).encode()),
        proof_of(excerpt),
        campaign_key(excerpt) if len(words) >= CAMPAIGN_WORDS else "",
        tuple(sorted({claim_of(excerpt.sender), *(crc32(squeeze(x)) for x in names if x)})),
        unopened,
    )


def _words(text: str) -> list[bytes]:
    if text.isascii():  # the same words, in a quarter of the time
        return text.encode().translate(_ASCII_WORDS_APART).split()
    return [word.encode() for word in _WORD.findall(text)]


def marks(excerpt: Excerpt) -> list[bytes]:
    """A lesson can bear on the message only if its encoded fingerprint holds one of these."""
    keys = (claim_of(excerpt.sender), campaign_key(excerpt))
    return [msgspec.msgpack.encode(key) for key in keys if key != ""]


def claim_of(address: str) -> int:
    """The name of its domain, without the suffix."""
    return crc32(squeeze(address_domain(address).partition(".")[0]))


def sender_hash(address: str) -> int:
    return int.from_bytes(blake2b(address.encode(), digest_size=7).digest())


def campaign_key(excerpt: Excerpt) -> str:
    """What copies of junk from changing domains must share: their whole links, apart from digits.

    Empty with attachments, whose covering notes are alike whoever sends them.
    """
    if excerpt.attachments or excerpt.digests:
        return ""
    return f"links {crc32(' '.join(excerpt.links).encode().translate(None, b'0123456789')):08x}"


def speaks_for_its_domain(excerpt: Excerpt) -> bool:
    """Whether it names or links to its sender's domain. The same text from elsewhere is its clone."""
    domain = address_domain(excerpt.sender)
    name = squeeze(domain.partition(".")[0])
    return name in squeeze(excerpt.sender_name + excerpt.text) or any(
        domain in link for link in excerpt.links
    )


def is_copy_of_junk(own: Fingerprint, junk: Fingerprint, from_its_domain: bool) -> bool:
    """Given that the signatures are near."""
    if from_its_domain:
        is_the_forged_sender = own.proof and junk.proof is False
        return not is_the_forged_sender and has_every_passage(own.wording, junk.wording)
    # From elsewhere, one with more passages may be a friend's question about the junk.
    return has_every_passage(own.wording, junk.wording) and has_every_passage(junk.wording, own.wording)


def is_copy_of_wanted(own: Fingerprint, wanted: Fingerprint) -> bool:
    """Given that the signatures are near."""
    if (own.sender, own.reply_domain) != (wanted.sender, wanted.reply_domain):
        return False
    return not (wanted.proof and own.proof is False) and has_every_passage(wanted.wording, own.wording)


def has_every_passage(wording: bytes, of: bytes) -> bool:
    """A word is there if it stands in a run of three that both have."""
    wording, of = _EDGE + wording + _EDGE, _EDGE + of + _EDGE
    covered = len(_EDGE)
    for start in range(len(of) - 2):
        if of[start : start + 3] in wording:
            covered = start + 3
        elif start - covered >= LONGEST_CHANGE:
            return False
    return True
