"""Where the messages of an mbox begin and end, in all four dialects (RFC 4155 appendix A, mbox(5))."""

import mmap
import re
from collections.abc import Iterator

from spamd.mail.mime.fields import MAX_BLOCK_BYTES, message_start, read_fields

Span = tuple[int, int]

# A body line that begins with "From " is not always escaped. So a separator must also have a time and
# a year, or be one word, and a header field must follow it.
_SEPARATOR = re.compile(
    rb"From (?:(?=[^\n]*\d:\d\d)(?=[^\n]* \d{4})[^\n]*+|\S*+ *+\r?)\n(?=[!-9;-~]{1,200}+:|>From )"
)
_SEPARATOR_BYTES = 700
_FIRST_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+From (?![ \t]*+:)[^\n]*+\n")
_HEADER_END = re.compile(rb"\n\r?\n|\nFrom (?![ \t]*+:)")
_FIELD = re.compile(rb"[!-9;-~]+[ \t]*:")
_LINE_ENDS = re.compile(rb"[\r\n]{0,4}")
_ESCAPED_FROM = re.compile(rb"\n>(>*+From )")
_PLACEHOLDER = b"DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"  # where some IMAP servers keep state


def is_mbox(head: bytes) -> bool:
    return _FIRST_SEPARATOR.match(head, 0, 1024) is not None


def lacks_its_start(head: bytes) -> bool:
    """Whether this is an mbox that was cut or has text above it, and so would pass for one message."""
    start = message_start(head)
    return not _FIELD.match(head, start) and _next_separator(head, start)[0] < len(head)


def split(data: bytes | mmap.mmap) -> Iterator[tuple[Span, dict[bytes, bytes]]]:
    """Each message's place, without its separator, and its header fields."""
    first = _FIRST_SEPARATOR.match(data, 0, 1024)
    start = opening = first.end() if first else 0
    while start < len(data):
        blank = _HEADER_END.search(data, start, start + MAX_BLOCK_BYTES)
        fields = read_fields(data[start : blank.start() if blank else start + MAX_BLOCK_BYTES])
        stated = blank and _stated_end(data, blank.end(), fields.get(b"content-length", b""))
        end, following = _next_separator(data, stated - 1 if stated else start)
        if start != opening or fields.get(b"subject") != _PLACEHOLDER:
            yield (start, end), fields
        start = following


def _stated_end(data: bytes | mmap.mmap, body: int, length: bytes) -> int | None:
    """mboxcl2 escapes nothing. Anyone can write a Content-Length, so it counts only if it fits exactly."""
    if not length.isdigit() or len(length) > 12 or body + int(length) > len(data):
        return None
    gap = _LINE_ENDS.match(data, body + int(length))
    end = gap.end() if gap else 0
    return end if end == len(data) or _SEPARATOR.match(data, end, end + _SEPARATOR_BYTES) else None


def _next_separator(data: bytes | mmap.mmap, position: int) -> Span:
    while position := data.find(b"\nFrom ", position) + 1:
        if separator := _SEPARATOR.match(data, position, position + _SEPARATOR_BYTES):
            return separator.span()
    return len(data), len(data)


def unescape(data: bytes) -> bytes:
    """Without the blank line and the ">" that an mbox adds."""
    if data.endswith((b"\n\n", b"\r\n\r\n")):
        data = data[:-1].removesuffix(b"\r")
    return _ESCAPED_FROM.sub(rb"\n\1", data)
