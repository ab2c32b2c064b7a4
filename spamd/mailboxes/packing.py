"""What a file's first bytes say of it: packed, in a format that we cannot read, or mail."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import BinaryIO

import lz4.block
import lz4.frame

from spamd.failures import BadInput
from spamd.mail.mime.fields import message_start, read_fields

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_UNPACKED_BYTES = 128 << 20

_EXPORT = "backup -u USER maildir:/var/tmp/export/USER"
DBOX = (
    f"in Dovecot's sdbox or mdbox format. Export each user with `doveadm {_EXPORT}:LAYOUT=fs` "
    "(Dovecot 2.4: `backup -p mailbox_list_layout=fs`, and no :LAYOUT)"
)
ENCRYPTED = (
    "encrypted by Dovecot's mail_crypt. Export each user with "
    f"`doveadm -o plugin/mail_crypt_save_version=0 {_EXPORT}` (Dovecot 2.4: `-o crypt_write_algorithm=`)"
)
_FOREIGN = [
    (re.compile(start, re.DOTALL), reason)
    for start, reason in (
        (rb"CRYPTED\x03\x07", ENCRYPTED),
        (rb"2 M[0-9a-f]+ C[0-9a-f]+\n", DBOX),
        (rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ][0 ][0\0]", "an archive: unpack it first"),
        (rb"!BDN|\xd0\xcf\x11\xe0", "in a format of Outlook or Office. Export mail as mbox or .eml"),
        (rb"\d+ *\n[!-9;-~]+: ", "in Apple Mail's .emlx format. Export the mailbox as mbox"),
        (rb"\x01\x01\x01\x01\r?\n", "in MMDF format. Convert it to mbox"),
        (
            rb"\xff\xfe(?:[!-~]\0){2}|\xfe\xff(?:\0[!-~]){2}",
            "in UTF-16, which mail never is. Save the message's source unchanged",
        ),
    )
]
_OPENS_AS_MAIL = re.compile(rb"(?:[\w-]++:.*+\n(?>(?:[ \t].*+\n)*))*?(?:From|Received): ?[!-~]")
_DOVECOT_LZ4 = b"Dovecot-LZ4\r*\x9b\xc5"
_MAX_LZ4_CHUNK_BYTES = 1 << 20  # Dovecot's own limit


class UnreadableFile(BadInput):
    """`reason` completes the sentence "The file is ..."."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"{self.name} is {self.reason}"


def _dovecot_lz4(file: BinaryIO, limit: int) -> bytes:
    """After the magic and the size of a chunk come LZ4 blocks, each behind its length (iostream-lz4.h)."""
    chunk_bytes = min(int.from_bytes(file.read(len(_DOVECOT_LZ4) + 4)[-4:]), _MAX_LZ4_CHUNK_BYTES)
    data = bytearray()
    while len(data) < limit and (length := file.read(4)):
        block = file.read(min(int.from_bytes(length), 2 * _MAX_LZ4_CHUNK_BYTES))
        data += lz4.block.decompress(block, chunk_bytes)
    return bytes(data[:limit])


_UNPACKERS: dict[bytes, tuple[str, Callable[[BinaryIO, int], bytes]]] = {
    b"\x1f\x8b": ("gzip", lambda file, limit: gzip.GzipFile(fileobj=file).read(limit)),
    b"BZh": ("bzip2", lambda file, limit: bz2.BZ2File(file).read(limit)),
    b"\xfd7zXZ\0": ("xz", lambda file, limit: lzma.LZMAFile(file).read(limit)),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": ("zstd", lambda file, limit: zstd.ZstdFile(file).read(limit)),
    b"\x04\x22\x4d\x18": ("lz4", lambda file, limit: lz4.frame.LZ4FrameFile(file).read(limit)),
    _DOVECOT_LZ4: ("lz4", _dovecot_lz4),
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)


def content_of(name: str, file: BinaryIO, limit: int | None = None) -> tuple[bytes, str | None]:
    """All or the first `limit` bytes of what a file holds, and what it was packed with.

    Raises UnreadableFile. However well it is packed, no more than MAX_UNPACKED_BYTES are unpacked.
    """
    magic = file.read(len(_DOVECOT_LZ4))
    file.seek(0)
    packer, unpack = next((x for start, x in _UNPACKERS.items() if magic.startswith(start)), (None, None))
    if unpack is None:
        data = file.read(limit or -1)
    else:
        try:
            data = unpack(file, limit or MAX_UNPACKED_BYTES + 1)
        except (*_DAMAGE, lz4.block.LZ4BlockError):
            raise UnreadableFile(name, f"packed with {packer} and damaged") from None
        if len(data) > MAX_UNPACKED_BYTES:
            raise UnreadableFile(name, f"over {MAX_UNPACKED_BYTES >> 20} MiB when unpacked")
    for start, reason in _FOREIGN:
        if start.match(data, 0, 1024):
            raise UnreadableFile(name, reason)
    return data, packer


def is_mail(raw: bytes) -> bool:
    r"""Whether it begins with a message's header. Some corpora keep only the Subject.

    >>> is_mail(b"From: a@example.net\n\nHello"), is_mail(b"Hello"), is_mail(b"title: Notes\n\nHello")
    (True, False, False)
    """
    start = message_start(raw)
    first_line = raw[start : start + 1000].partition(b"\n")[0]
    if b"\0" in first_line:
        return False
    if _OPENS_AS_MAIL.match(raw, start, start + 4000):  # as nearly all does, and it spares reading the fields
        return True
    fields = read_fields(raw)
    return bool(fields.get(b"from") or fields.get(b"received")) or (
        b"subject" in fields and b":" in first_line
    )
