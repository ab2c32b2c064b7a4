"""Short keys by which an excerpt is recognised again."""

import functools
import hashlib
import struct
from zlib import crc32

from spamd.mail.domains import address_domain, link_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.patterns import lazy

# A sketch is a row of little-endian uint32, in which 0 stands for nothing. It is part of the
# database format.
MESSAGE_ID, SUBJECT, SENDER, WHOLE_TEXT, FIRST_TEXT_ANCHOR = range(5)
TEXT_ANCHORS = 12
WINDOW = 12
SKETCH_BYTES = 4 * (FIRST_TEXT_ANCHOR + TEXT_ANCHORS)

SENDER_KEY_LENGTH = 8

_ROW = struct.Struct(f"<{SKETCH_BYTES // 4}I")
_LOWER = bytes(range(256)).lower()
_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_DATE = lazy(rb"\n(?i:date):([^\n]*)")
_NO_TEXT = [0] * TEXT_ANCHORS


def squeeze(text: str) -> bytes:
    """Letters and digits alone, which quoting and rewrapping leave as they are."""
    return text.encode().translate(_LOWER, _NOT_ALPHANUMERIC)


def identity(excerpt: Excerpt) -> str:
    """Made of what no relay or mailbox changes. Trace fields are left out, as a milter sees fewer."""
    date = _DATE.search(b"\n" + excerpt.headers)
    named = (excerpt.message_id, excerpt.sender, excerpt.subject, *excerpt.attachments, *excerpt.links)
    content = (
        "\0".join(named).encode(),
        squeeze(date[1].decode("latin-1")) if date else b"",
        squeeze(excerpt.text),
    )
    return hashlib.sha256(b"\0".join(content)).hexdigest()[:32]


def sketch(excerpt: Excerpt) -> bytes:
    text = squeeze(excerpt.text)
    last = len(text) - WINDOW
    anchors = _NO_TEXT if last < 0 else [crc32(text[start : start + WINDOW]) for start in _starts(last)]
    subject, sender = crc32(squeeze(excerpt.subject)), crc32(excerpt.sender.encode())
    return _ROW.pack(message_id_anchor(excerpt.message_id), subject, sender, crc32(text), *anchors)


@functools.lru_cache(4096)
def _starts(last: int) -> tuple[int, ...]:
    return tuple([last * step // (TEXT_ANCHORS - 1) for step in range(TEXT_ANCHORS)])


def message_id_anchor(message_id: str) -> int:
    return crc32(message_id.encode())


def copy_key(excerpt: Excerpt) -> str:
    """What near copies must share, so that a clone with other links is no copy of the real thing."""
    domains = set(map(link_domain, excerpt.links))
    kinds = {name.rpartition(".")[2].lower() for name in excerpt.attachments if "." in name}
    key = "\n".join((address_domain(excerpt.sender), " ".join(sorted(domains)), " ".join(sorted(kinds))))
    return sender_key(excerpt) + hashlib.sha256(key.encode()).hexdigest()[: 32 - SENDER_KEY_LENGTH]


def sender_key(excerpt: Excerpt) -> str:
    """How the copy key begins. It takes far less work, and rules out most mail."""
    return crc32(address_domain(excerpt.sender).encode()).to_bytes(SENDER_KEY_LENGTH // 2).hex()
