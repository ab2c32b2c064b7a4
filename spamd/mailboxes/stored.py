"""Messages in files: one to a file, an mbox, a Maildir or any folder of them."""

import io
import mmap
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spamd.failures import MissingInput
from spamd.mail.mime.fields import MAX_BLOCK_BYTES
from spamd.mailboxes import mbox
from spamd.mailboxes.marks import Marks, keyword_letters, marks_in_fields, marks_in_name
from spamd.mailboxes.packing import DBOX, UnreadableFile, content_of, is_mail
from spamd.mailboxes.passed_over import DISCARDED, EMPTY, NOT_MAIL, PassedOver

OF_A_MAILDIR = ("cur", "new", "tmp")
_BOOKKEEPING = ("dovecot", "courier", "maildirfolder", "maildirsize", "subscriptions", ".")
_HIDDEN = "hidden, or a mail program's own file"
_OF_DBOX = ("dbox-Mails", "dovecot.map.index.log")


class Stored(NamedTuple):
    """Where a message is. Small, so that it can be sent to another process and read there."""

    name: str  # its path, with ":N" for the Nth of several in an mbox
    path: str = ""
    span: mbox.Span | None = None  # in an mbox
    content: bytes | None = None  # of a pipe, which cannot be read again
    marks: Marks = Marks()

    def read(self, limit: int | None = None) -> bytes:
        """Unpacked, and at least the first `limit` bytes. Raises UnreadableFile or MissingInput."""
        if self.content is not None:
            return self.content
        try:
            with open(self.path, "rb") as file:
                if self.span is None:
                    return content_of(self.name, file, limit)[0]
                start, end = self.span
                file.seek(start)
                return mbox.unescape(file.read(min(limit or end, end - start)))
        except OSError as error:
            raise unreadable(error, self.path) from error

    @property
    def time(self) -> float | None:
        """When a message in a file of its own was delivered."""
        if self.span or not self.path:
            return None
        try:
            return os.path.getmtime(self.path)
        except OSError:
            return None


def read_mail(message: Stored, passed: PassedOver, limit: int | None = None) -> bytes | None:
    """None for what is not mail, or cannot be read as such. `passed` is told why."""
    try:
        raw = message.read(limit)
    except UnreadableFile as error:
        reason = error.reason
    except MissingInput as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
        reason = "moved meanwhile"  # a Maildir's file is renamed when its user opens it
    else:
        if is_mail(raw):
            return raw
        reason = NOT_MAIL if raw.strip() else EMPTY
    passed.add(message.name, reason)
    return None


def find_messages(paths: Iterable[str | os.PathLike[str]], passed: PassedOver | None = None) -> list[Stored]:
    """In the order given; those of a folder by name. "-" is standard input.

    Deleted mail is left out only if there is a `passed` to tell, so `unlearn` still finds it.
    """
    wants_deleted, passed, found = passed is None, passed or PassedOver(), []
    for path in [os.fspath(each) for each in paths]:
        try:
            for message in _under(path, passed) if os.path.isdir(path) else in_named_file(path, passed):
                if message.marks.is_discarded and not wants_deleted:
                    passed.add(message.name, DISCARDED)
                else:
                    found.append(message)
        except OSError as error:
            raise unreadable(error, path) from error
    return found


def _under(path: str, passed: PassedOver) -> Iterator[Stored]:
    is_one = is_maildir(path)
    if is_one:
        yield from in_maildir(path, passed)
    for entry in entries_to_read(path, passed):
        if is_one:
            passed.add(entry.path, "within a Maildir, and read only if it is named")
        elif entry.is_dir():
            yield from _under(entry.path, passed)
        else:
            yield from in_file(entry.path, passed)


def unreadable(error: OSError, path: str) -> MissingInput:
    return MissingInput(f"cannot read {error.filename or path}: {error.strerror}")


def is_maildir(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, name)) for name in ("cur", "new"))


def is_bookkeeping(name: str) -> bool:
    is_message = name.endswith((".eml", ".mbox")) and not name.startswith(".")
    return (name.startswith(_BOOKKEEPING) and not is_message) or name.endswith((".msf", ".lock"))


def entries_to_read(path: str, passed: PassedOver) -> Iterator[os.DirEntry[str]]:
    """The files and folders in `path` that may hold mail, by name, apart from a Maildir's own three."""
    entries, is_one = _entries(path), is_maildir(path)
    if any(entry.name in _OF_DBOX for entry in entries):
        raise UnreadableFile(path, DBOX)
    for entry in entries:
        if is_one and entry.name in OF_A_MAILDIR:
            continue
        if entry.is_dir(follow_symlinks=False):
            is_hidden = entry.name.startswith(".") and not is_maildir(entry.path)
        elif entry.is_file():
            is_hidden = is_bookkeeping(entry.name)
        else:
            passed.add(entry.path, "a link or a special file, and read only if it is named")
            continue
        if is_hidden:
            passed.add(entry.path, _HIDDEN)
        else:
            yield entry


def in_maildir(path: str, passed: PassedOver) -> list[Stored]:
    """Without its subfolders. No message is opened, so `read_mail` has yet to tell which are mail."""
    letters, found = keyword_letters(path), []
    for part in OF_A_MAILDIR:
        for entry in _entries(folder) if os.path.isdir(folder := os.path.join(path, part)) else []:
            if part == "tmp":
                passed.add(entry.path, "still being written")
            elif entry.name.startswith(".") or not entry.is_file():
                passed.add(entry.path, _HIDDEN)
            else:
                found.append(Stored(entry.path, entry.path, marks=marks_in_name(entry.name, letters)))
    return sorted(found, key=lambda message: os.path.basename(message.path))


def in_file(path: str, passed: PassedOver) -> list[Stored]:
    """One message, or those of an mbox, from a file that was come upon and may be anything."""
    try:
        return _in_file(path, passed, is_mail)
    except UnreadableFile as error:
        passed.add(path, error.reason)
        return []


def in_named_file(path: str, passed: PassedOver) -> list[Stored]:
    """A format that we cannot read is refused. Bare text is kept, since `check` can score it."""
    if os.path.isfile(path) and path != "-":
        return _in_file(path, passed, bool)
    if path == "-":
        return in_stream(path, sys.stdin.buffer.read())
    with open(path, "rb") as pipe:
        return in_stream(path, pipe.read())


def in_stream(name: str, data: bytes) -> list[Stored]:
    data, _ = content_of(name, io.BytesIO(data))
    if not mbox.is_mbox(data):
        return [Stored(name, content=data)] if data else []
    # A single message that is piped in is meant, whatever its fields say.
    found = _in_mbox(name, "", data)
    return [
        x._replace(content=mbox.unescape(data[slice(*x.span)]), marks=x.marks if found[1:] else Marks())
        for x in found
        if x.span
    ]


def _in_file(path: str, passed: PassedOver, is_wanted: Callable[[bytes], bool]) -> list[Stored]:
    with open(path, "rb") as file:
        head, packer = content_of(path, file, MAX_BLOCK_BYTES)
        if mbox.is_mbox(head):
            if packer:
                raise UnreadableFile(path, f"an mbox packed with {packer}: unpack it first")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                if found := _in_mbox(path, path, data):
                    return found
        elif mbox.lacks_its_start(head):
            raise UnreadableFile(
                path, 'an mbox with a damaged start: remove what is above its first "From " line'
            )
        elif is_wanted(head):
            return [Stored(path, path)]
    passed.add(path, NOT_MAIL if head.strip() and not mbox.is_mbox(head) else EMPTY)
    return []


def _in_mbox(name: str, path: str, data: bytes | mmap.mmap) -> list[Stored]:
    found = [(span, marks_in_fields(fields)) for span, fields in mbox.split(data)]
    return [
        Stored(f"{name}:{number}" if len(found) > 1 else name, path, span, marks=marks)
        for number, (span, marks) in enumerate(found, 1)
    ]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)
