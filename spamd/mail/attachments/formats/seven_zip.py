"""The names in a 7z archive, from its header (7zFormat.txt in the LZMA SDK)."""

import io
import lzma
import re
import struct

_START = 32
_PACKED_HEADER = 0x17
_AES, _LZMA = b"\x06\xf1\x07\x01", b"\x03\x01\x01"
_MAX_HEADER_BYTES = 1 << 20


def listing(data: bytes) -> tuple[list[str], bool]:
    """The names, and whether anything is encrypted. If the header is, there are no names."""
    offset, size = struct.unpack_from("<QQ", data, 12)
    header = data[_START + offset : _START + offset + size]
    if header[0] == _PACKED_HEADER and _AES not in header:
        header = _unpacked(header, data)
    return _names(header), _AES in header


def _unpacked(header: bytes, data: bytes) -> bytes:
    fields = io.BytesIO(header[2:])  # the place, the number of streams, a tag, and the size
    place, _, _, size = (_number(fields) for _ in range(4))
    at = header.index(_LZMA + b"\x05") + 4
    # With its five bytes of properties and an unknown length in front, the stream is an .lzma file.
    packed = header[at : at + 5] + b"\xff" * 8 + data[_START + place : _START + place + size]
    length = _number(io.BytesIO(header[at + 6 :]))
    return lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(packed, min(length, _MAX_HEADER_BYTES))


def _names(header: bytes) -> list[str]:
    """Finds their property by its form: the tag 0x11, a size, a zero, and names that each end in NUL."""
    fields = io.BytesIO(header)
    for tag in re.finditer(b"\x11", header):
        fields.seek(tag.end())
        size = _number(fields)
        value = fields.read(size) if 3 < size < len(header) and size % 2 else b""
        if len(value) == size and value.startswith(b"\0") and value.endswith(b"\0\0"):
            names = value[1:-2].decode("utf-16le", "replace").split("\0")
            if all(name and min(name) >= " " for name in names):
                return names
    return []


def _number(fields: io.BytesIO) -> int:
    """The leading ones of the first byte count the bytes that follow, and its other bits are the highest."""
    first = int.from_bytes(fields.read(1))
    more = 8 - (first ^ 0xFF).bit_length()
    return int.from_bytes(fields.read(more), "little") | (first & 0x7F >> more) << 8 * more
