"""Messages in files: one to a file, an mbox, a Maildir or any folder of them."""

import mmap
import os
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from spamd.failures import BadInput, MissingInput

# A body line that begins with "From " is not always escaped. So a separator must also have a time and
# a year, or be one word, and a header field must follow it.
_SEPARATOR = re.compile(
    rb"From (?:(?=[^\n]*\d:\d\d)(?=[^\n]* \d{4})[^\n]*+|\S*+ *+\r?)\n(?=[!-9;-~]{1,200}+:|>From )"
)
_FIRST_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(From (?![ \t]*+:)[^\n]*+\n)")
_ESCAPED_FROM = re.compile(rb"\n>(>*+From )")
_PLACEHOLDER = b"\nSubject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"
_BOOKKEEPING = ("dovecot", "courierimap", "maildirfolder", "maildirsize", "subscriptions", ".")
_PACKED = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
    b"PK\x03\x04": "zip",
    b"BZh9": "bzip2",
    b"\x28\xb5\x2f\xfd": "zstd",
}
_ARCHIVES = tuple(_PACKED)
_HEAD_BYTES = 6144
_MOST_KEPT = 5000
_PIECE_BYTES = 1 << 16


class Stored(NamedTuple):
    """Where a message is. Small, so that it can be sent to another process and read there."""

    name: str  # its path, with ":N" for the Nth of several in an mbox
    path: str = ""
    span: tuple[int, int] | None = None  # in an mbox
    content: bytes | None = None  # of a short file, or of a pipe, which cannot be read again

    def read(self, limit: int = -1) -> bytes:
        if self.span is None:
            return _read_file(self.path, 0, limit) if self.content is None else self.content
        start, end = self.span
        size = end - start if limit < 0 else min(limit, end - start)
        return _unescape(_read_file(self.path, start, size) if self.content is None else self.content)

    @property
    def time(self) -> float | None:
        """When a message in a file of its own was delivered."""
        if self.span or not self.path:
            return None
        try:
            return os.path.getmtime(self.path)
        except OSError:
            return None


def find_messages(paths: Iterable[str | os.PathLike[str]]) -> list[Stored]:
    """In the order given; those of a folder by name. "-" is standard input."""
    found: list[Stored] = []
    for path in [os.fspath(each) for each in paths]:
        try:
            if path == "-":
                found += in_stream("-", sys.stdin.buffer.read())
            elif os.path.isdir(path):
                _add_folder(path, found)
            elif os.path.isfile(path):
                found += in_file(path, named=True)
            else:
                found += in_stream(path, _read_file(path, 0, -1))
        except OSError as error:
            raise unreadable(error, path) from error
    return found


def unreadable(error: OSError, path: str) -> MissingInput:
    return MissingInput(f"cannot read {error.filename or path}: {error.strerror}")


def is_maildir(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, name)) for name in ("cur", "new"))


def in_maildir(path: str) -> list[Stored]:
    """Without its subfolders, and without tmp, where messages are still being written."""
    folders = filter(os.path.isdir, (os.path.join(path, name) for name in ("cur", "new")))
    entries = sorted(
        (entry for folder in folders for entry in entries_of(folder)), key=lambda entry: entry.name
    )
    return [Stored(entry.path, entry.path) for entry in entries if entry.is_file() and entry.name[0] != "."]


def in_file(path: str, named: bool = False, keep: bool = False) -> list[Stored]:
    """One message, or those of an mbox. An archive is refused if it was `named`, else passed over.

    With `keep`, a short message stays in memory, which costs less than opening its file again.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        head = os.read(descriptor, _HEAD_BYTES)
        if head.startswith(_ARCHIVES):
            if not named:
                return []
            kind = next(kind for magic, kind in _PACKED.items() if head.startswith(magic))
            raise BadInput(f"{path} is packed with {kind}: unpack it first")
        if not _FIRST_SEPARATOR.match(head, 0, 1024):
            is_whole = keep and len(head) < _HEAD_BYTES and not os.read(descriptor, 1)
            return [Stored(path, path, None, head if is_whole else None)] if head else []
        with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as data:
            return [Stored(name, path, span) for name, span in _mbox_spans(path, data)]
    finally:
        os.close(descriptor)


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def is_bookkeeping(name: str) -> bool:
    return (name.startswith(_BOOKKEEPING) and not name.endswith((".eml", ".mbox"))) or name.endswith(
        (".msf", ".lock")
    )


def _add_folder(path: str, found: list[Stored]) -> None:
    if is_maildir(path):
        found += in_maildir(path)
        return
    for entry in entries_of(path):
        if is_bookkeeping(entry.name):
            continue
        if entry.is_file():
            found += in_file(entry.path, keep=len(found) < _MOST_KEPT)
        elif entry.is_dir(follow_symlinks=False):
            _add_folder(entry.path, found)


def in_stream(name: str, data: bytes) -> list[Stored]:
    if not _FIRST_SEPARATOR.match(data):
        return [Stored(name, content=data)] if data else []
    return [
        Stored(each, span=span, content=data[span[0] : span[1]]) for each, span in _mbox_spans(name, data)
    ]


def _mbox_spans(name: str, data: bytes | mmap.mmap) -> list[tuple[str, tuple[int, int]]]:
    first = _FIRST_SEPARATOR.match(data[:1024])
    start = position = first.end() if first else 0
    spans = []
    while position := data.find(b"\nFrom ", position) + 1:
        if separator := _SEPARATOR.match(data[position : position + 700]):
            spans.append((start, position))
            start = position + separator.end()
    spans.append((start, len(data)))
    if _PLACEHOLDER in data[: min(spans[0][1], 1024)]:  # where some IMAP servers keep their state
        del spans[0]
    if len(spans) == 1:
        return [(name, spans[0])]
    return [(f"{name}:{number}", span) for number, span in enumerate(spans, 1)]


def _unescape(data: bytes) -> bytes:
    """Without the blank line and the ">" that an mbox adds."""
    if data.endswith((b"\n\n", b"\r\n\r\n")):
        data = data[:-1].removesuffix(b"\r")
    return _ESCAPED_FROM.sub(rb"\n\1", data) if b">From " in data else data


def _read_file(path: str, start: int, size: int) -> bytes:
    """All of it if `size` is negative. A file object would take twice the system calls."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            if size >= 0:
                return os.pread(descriptor, size, start)
            pieces = []
            while piece := os.read(descriptor, _PIECE_BYTES):
                pieces.append(piece)
            return b"".join(pieces)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise unreadable(error, path) from error
