"""How a remembered message's excerpt is stored: its encoding, in a zstd frame if it is long."""

import sys

from spamd.mail.excerpt import Excerpt

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKED_FROM = 4096  # bytes. Packing a shorter one would cost small mail more CPU than its writing does
_MAGIC = b"\x28\xb5\x2f\xfd"  # RFC 8878 3.1.1. No encoded excerpt begins so
_packer = zstd.ZstdCompressor(
    options={zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
)


def pack_excerpt(excerpt: Excerpt) -> bytes:
    encoded = excerpt.encode()
    return _packer.compress(encoded, _packer.FLUSH_FRAME) if len(encoded) >= PACKED_FROM else encoded


def unpack_excerpt(stored: bytes) -> Excerpt:
    """Raises ValueError or TypeError if it is damaged."""
    try:
        return Excerpt.decode(zstd.decompress(stored) if stored[:4] == _MAGIC else stored)
    except zstd.ZstdError as error:
        raise ValueError(error) from None
