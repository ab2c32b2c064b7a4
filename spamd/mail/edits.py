"""Header edits, spliced into a message or listed for a milter. No other byte changes."""

import binascii
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from spamd.mail.mime.fields import message_start, read_fields
from spamd.mail.subjects import leading_tag

MAX_LINE = 998  # RFC 5322 2.1.1

_OURS = rb"[xX](?i:-spam-(?:status|flag|level|id|prev-subject|label))"
_REST = rb"[ \t]*+:[^\n]*+(?>(?:\n[ \t][^\n]*+)*)"  # RFC 5322 4.5 allows blanks before the colon
_OUR_FIELD = re.compile(rb"\n(%b)%b" % (_OURS, _REST))
_SUBJECT = re.compile(rb"\n[sS](?i:ubject)[ \t]*+:")
_NEXT_FIELD = re.compile(rb"\n(?![ \t])")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINE_END = re.compile(r"[\r\n\0]+[ \t]*")
_ID = re.compile(rb"([0-9a-f]{32})\b")
_TRIAL_ID = re.compile(rb"\bid=" + _ID.pattern)
_MAX_TAGGED_SUBJECTS = 100
# A search keeps every other thread waiting, so a huge header block is gone through in steps.
_STEP = 1 << 17


class Edits(msgspec.Struct, frozen=True, gc=False):
    add: tuple[tuple[str, str], ...] = ()  # fields to put on top
    strip: bool = False  # remove incoming copies of our fields
    tag: str = ""  # goes in front of the Subject
    known_tags: tuple[str, ...] = ()  # a Subject that begins with one of these is not tagged again


class Change(msgspec.Struct, frozen=True, gc=False):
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
    newline = b"\r\n" if first_end < 0 or raw[first_end - 1 : first_end] == b"\r" else b"\n"
    view = memoryview(raw)
    block = b"\n" + view[start:end]
    if edits.strip:
        block = _without_our_fields(block)
        if block[-1:] == b"\r" != raw[-1:]:
            block += b"\n"  # the removed field was the last, and had no line end to leave behind
    subjects = _subjects(block) if edits.tag else []
    head = [raw[:start]]
    for name, value in _added_fields(block[slice(*subjects[0])] if subjects else b"", edits, newline):
        head += name.encode(), b": ", value, newline
    done = 1
    for at, after in subjects:
        head += block[done : at + 1], _tagged_field(block[at:after], edits, newline)[1:]
        done = after
    return [piece for piece in (b"".join(head), block[done:], view[end:]) if piece]


def header_changes(raw_headers: bytes, edits: Edits) -> list[Change]:
    """In an order in which no change moves the field that a later one means."""
    start, end = _header_span(raw_headers)
    block = b"\n" + raw_headers[start:end].replace(b"\r\n", b"\n")
    changes: list[Change] = []
    if edits.strip:
        changes += reversed(list(_deletions(block)))
    subjects = [block[at:after] for at, after in _subjects(block)] if edits.tag else []
    for index, field in enumerate(subjects, 1):
        if (tagged := _tagged_field(field, edits, b"\n")) != field:
            changes.append(Change(field[1:8].decode(), index, _as_text(_value(tagged))))
    added = _added_fields(b"".join(subjects[:1]), edits, b"\n")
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
    if raw[start : start + 1] in (b" ", b"\t"):
        start = max(start, raw.rfind(b"\n", start, _search(_NEXT_FIELD, raw, start) + 1) + 1)
    if raw.startswith((b"\n", b"\r\n"), start):
        return start, start
    return start, min(_search(_BLANK_LINE, raw, start) + 1, len(raw))


def _step_end(data: bytes, start: int) -> int:
    end = data.find(b"\n", start + _STEP)
    return len(data) if end < 0 else end


def _search(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    """Where a pattern that begins with LF is first found; the length of the data if nowhere."""
    while start < len(data):
        end = _step_end(data, start)
        if found := pattern.search(data, start, end + 2):
            return found.start()
        start = end
    return len(data)


def _without_our_fields(block: bytes) -> bytes:
    kept, start = [], 0
    while start < len(block):
        end = _step_end(block, start)
        between = _OUR_FIELD.split(block[start:end])[::2]
        kept.append(b"".join(between))
        start = end if between[-1] else _search(_NEXT_FIELD, block, end)  # the last may have more lines
    return b"".join(kept)


def _subjects(block: bytes) -> list[tuple[int, int]]:
    """Each runs from the LF before it up to the LF after it."""
    spans: list[tuple[int, int]] = []
    end = 0
    while len(spans) < _MAX_TAGGED_SUBJECTS and (start := _search(_SUBJECT, block, end)) < len(block):
        end = _search(_NEXT_FIELD, block, start + 1)
        spans.append((start, end))
    return spans


def _deletions(block: bytes) -> Iterator[Change]:
    seen: Counter[bytes] = Counter()
    for field in _OUR_FIELD.finditer(block):
        seen[field[1].lower()] += 1
        yield Change(field[1].decode(), seen[field[1].lower()], None)


def _added_fields(subject: bytes, edits: Edits, newline: bytes) -> list[tuple[str, bytes]]:
    added = [(name, _fit(_one_line(value).encode(), len(name), newline)) for name, value in edits.add]
    if edits.tag:
        if not subject:
            added.append(("Subject", _encoded_tag(edits.tag, b"", newline).rstrip()))
        elif not _is_tagged(value := _value(subject), edits):
            name = "X-Spam-Prev-Subject"
            lines = value[: 4 * MAX_LINE].replace(b"\r", b"").replace(b"\0", b"").rstrip().split(b"\n")
            added.append((name, newline.join(_fit(line, len(name), newline) for line in lines)))
    return added


def _one_line(text: str) -> str:
    return text if text.isprintable() else _LINE_END.sub(" ", text)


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
    tag = _one_line(tag).lstrip()
    before_word = value.startswith(b"=?")
    if tag.isascii():
        return (tag.rstrip() + " " if before_word else tag).encode()
    text = tag if before_word else tag.rstrip()
    words = (
        binascii.b2a_base64(text[start : start + 10].encode(), newline=False)
        for start in range(0, len(text), 10)
    )
    return (newline + b" ").join(b"=?UTF-8?B?%b?=" % word for word in words) + b" "


def _fit(line: bytes, name_length: int, newline: bytes) -> bytes:
    """Folds a line that is over the limit: at a blank if there is one, else between two characters."""
    room = MAX_LINE - name_length - 3
    if len(line) <= room:
        return line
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
