"""A few hashes of a remembered message, by which a forward of it finds its candidates."""

import struct
from zlib import crc32

from spamd.likeness.letters import squeeze
from spamd.mail.excerpt import Excerpt

# A sketch is a row of little-endian uint32, in which 0 stands for nothing. It is part of the
# database format.
MESSAGE_ID, SUBJECT, SENDER, WHOLE_TEXT, FIRST_TEXT_ANCHOR = range(5)
TEXT_ANCHORS = 12
WINDOW = 12
SKETCH_BYTES = 4 * (FIRST_TEXT_ANCHOR + TEXT_ANCHORS)

_ROW = struct.Struct(f"<{SKETCH_BYTES // 4}I")


def sketch(excerpt: Excerpt) -> bytes:
    text = squeeze(excerpt.body_text)
    last = len(text) - WINDOW
    starts = [last * step // (TEXT_ANCHORS - 1) for step in range(TEXT_ANCHORS)]
    anchors = [crc32(text[start : start + WINDOW]) if last >= 0 else 0 for start in starts]
    subject, sender = crc32(squeeze(excerpt.subject)), crc32(excerpt.sender.encode())
    return _ROW.pack(message_id_anchor(excerpt.message_id), subject, sender, crc32(text), *anchors)


def message_id_anchor(message_id: str) -> int:
    return crc32(message_id.encode())
