"""Header edits, spliced into a message or listed for a milter. No other byte changes."""

import base64
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from spamd.mail.fields import message_start, read_fields
from spamd.mail.patterns import lazy
from spamd.mail.subjects import leading_tag

MAX_LINE = 998  # RFC 5322 2.1.1

_OURS = rb"x-spam-(?:status|flag|level|id|prev-subject|label)"
_REST = rb"[ \t]*+:[^\n]*+(?:\n[ \t][^\n]*+)*+"  # RFC 5322 4.5 allows blanks before the colon
_OUR_FIELD = lazy(rb"\n(?i:(%b))%b" % (_OURS, _REST))
_SUBJECT = lazy(rb"\n(?i:(subject))%b" % _REST)
_BLANK_LINE = lazy(rb"\n\r?\n")
_LINE_END = lazy(r"[\r\n\0]+[ \t]*")
_STRAY_CONTINUATION = lazy(rb"(?:[ \t][^\n]*+\n)*+")
_ID = lazy(rb"([0-9a-f]{32})\b")
_TRIAL_ID = lazy(rb"\bid=" + _ID.pattern)
_MAX_TAGGED_SUBJECTS = 100


@dataclass(frozen=True, slots=True)
class Edits:
    add: tuple[tuple[str, str], ...] = ()  # fields to put on top
    strip: bool = False  # remove incoming copies of our fields
    tag: str = ""  # goes in front of the Subject
    known_tags: tuple[str, ...] = ()  # a Subject that begins with one of these is not tagged again


@dataclass(frozen=True, slots=True)
class Change:
    """A value has no leading blank, is folded with LF, and holds raw bytes as surrogate escapes."""

    name: str
    index: int  # which occurrence of that name, from 1; 0 adds a field on top
    value: str | None  # None deletes


def splice(raw: bytes, edits: Edits) -> list[bytes | memoryview]:
    """The pieces of the edited message. The body is not copied, and new lines end as the first one does."""
    if not (edits.add or edits.strip or edits.tag):
        return [raw]
    start, end = _header_span(raw)
    first_end = raw.find(b"\n", start)
    newline = b"\n" if first_end >= 0 and not raw.endswith(b"\r", 0, first_end) else b"\r\n"
    block = b"\n" + raw[start:end]
    if edits.strip:
        block = _OUR_FIELD.sub(b"", block)
        if block.endswith(b"\r") and not raw.endswith(b"\r"):
            block += b"\n"  # the removed field was the last, and had no line end to leave behind
    added = _added_fields(block, edits, newline)
    if edits.tag:
        block = _SUBJECT.sub(
            lambda field: _tagged_field(field[0], edits, newline), block, _MAX_TAGGED_SUBJECTS
        )
    top = b"".join(b"%b: %b%b" % (name.encode(), value, newline) for name, value in added)
    return [piece for piece in (raw[:start], top, block[1:], memoryview(raw)[end:]) if piece]


def header_changes(raw_headers: bytes, edits: Edits) -> list[Change]:
    """In an order in which no change moves the field that a later one means."""
    start, end = _header_span(raw_headers)
    block = b"\n" + raw_headers[start:end].replace(b"\r\n", b"\n")
    changes = []
    if edits.strip:
        changes += [Change(field[1].decode(), index, None) for index, field in _numbered(_OUR_FIELD, block)][
            ::-1
        ]
    if edits.tag:
        for index, field in _numbered(_SUBJECT, block):
            if (
                index <= _MAX_TAGGED_SUBJECTS
                and (tagged := _tagged_field(field[0], edits, b"\n")) != field[0]
            ):
                changes.append(Change(field[1].decode(), index, _as_text(_value(tagged))))
    added = _added_fields(block, edits, b"\n")
    return changes + [Change(name, 0, _as_text(value)) for name, value in reversed(added)]


def spam_id_of(raw: bytes) -> str | None:
    """The id that we gave a delivered message, in its topmost X-Spam-Id or in the field of trial mode."""
    fields = read_fields(raw)
    found = _ID.match(fields.get(b"x-spam-id", b"")) or _TRIAL_ID.search(fields.get(b"x-spamd-trial", b""))
    return found[1].decode() if found else None


def _header_span(raw: bytes) -> tuple[int, int]:
    """The whole header block, however long, with its last line end."""
    start = message_start(raw)
    # A first line that begins with a blank would continue a field put above it.
    if raw.startswith((b" ", b"\t"), start) and (stray := _STRAY_CONTINUATION.match(raw, start)):
        start = stray.end()
    if raw.startswith((b"\n", b"\r\n"), start):
        return start, start
    blank = _BLANK_LINE.search(raw, start)
    return start, blank.start() + 1 if blank else len(raw)


def _numbered(pattern: re.Pattern[bytes], block: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    seen: Counter[bytes] = Counter()
    for field in pattern.finditer(block):
        seen[field[1].lower()] += 1
        yield seen[field[1].lower()], field


def _added_fields(block: bytes, edits: Edits, newline: bytes) -> list[tuple[str, bytes]]:
    added = [
        (name, _fit(_LINE_END.sub(" ", value).encode(), len(name), newline)) for name, value in edits.add
    ]
    if edits.tag:
        subject = _SUBJECT.search(block)
        if subject is None:
            added.append(("Subject", _encoded_tag(edits.tag, b"", newline).rstrip()))
        elif not _is_tagged(value := _value(subject[0]), edits):
            name = "X-Spam-Prev-Subject"
            lines = value[: 4 * MAX_LINE].replace(b"\r", b"").replace(b"\0", b"").rstrip().split(b"\n")
            added.append((name, newline.join(_fit(line, len(name), newline) for line in lines)))
    return added


def _value(field: bytes) -> bytes:
    return field.partition(b":")[2].lstrip(b" \t\r\n").removesuffix(b"\r")


def _is_tagged(value: bytes, edits: Edits) -> bool:
    return bool(leading_tag(value, (edits.tag, *edits.known_tags)))


def _tagged_field(field: bytes, edits: Edits, newline: bytes) -> bytes:
    """`field` runs from the LF before it up to the LF after it."""
    value = _value(field)
    if _is_tagged(value, edits):
        return field
    head = field.partition(b":")[0].rstrip(b" \t") + b": " + _encoded_tag(edits.tag, value, newline)
    first_line = value.partition(b"\n")[0]
    limit = 76 if first_line.startswith(b"=?") and len(first_line) < 76 else MAX_LINE  # RFC 2047 2
    if not value:
        head = head.rstrip()
    elif len(head.rpartition(b"\n")[2]) + len(first_line) > limit:
        head = head.rstrip() + newline + b" "
        if len(first_line) >= MAX_LINE:
            value = (
                _fit(first_line.removesuffix(b"\r"), 0, newline)
                + value[len(first_line.removesuffix(b"\r")) :]
            )
    return head + value + (b"\r" if field.endswith(b"\r") else b"")


def _encoded_tag(tag: str, value: bytes, newline: bytes) -> bytes:
    """RFC 2047 5 and 6.2: blanks set an encoded word apart, and those between two are not shown."""
    tag = _LINE_END.sub(" ", tag).lstrip()
    before_word = value.startswith(b"=?")
    if tag.isascii():
        return (tag.rstrip() + " " if before_word else tag).encode()
    text = tag if before_word else tag.rstrip()
    words = (base64.b64encode(text[start : start + 10].encode()) for start in range(0, len(text), 10))
    return (newline + b" ").join(b"=?UTF-8?B?%b?=" % word for word in words) + b" "


def _fit(line: bytes, name_length: int, newline: bytes) -> bytes:
    """Folds a line that is over the limit: at a blank if there is one, else between two characters."""
    room = MAX_LINE - name_length - 3
    pieces, start = [], 0
    while len(line) - start > room:
        cut = line.rfind(b" ", start + room // 2, start + room)
        if cut < 0:
            cut = next(
                (at for at in range(start + room, start + room - 4, -1) if line[at] & 0xC0 != 0x80),
                start + room,
            )
        pieces.append(line[start:cut])
        start = cut + (line[cut] == 32)
    return (newline + b" ").join([*pieces, line[start:]])


def _as_text(value: bytes) -> str:
    return value.decode("utf-8", "surrogateescape")
