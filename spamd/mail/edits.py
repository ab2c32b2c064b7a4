"""Header edits, spliced into a message or listed for a milter. No other byte changes."""

import binascii
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from spamd.mail.mime.fields import find_body, message_start, read_fields
from spamd.mail.provenance import read_provenance
from spamd.mail.subjects import leading_tag, without_quoted_tags

MAX_LINE = 998  # RFC 5322 2.1.1
MAX_CHANGES = 10_000  # for a milter: Postfix searches the header block anew for each

# Blanks before the colon: RFC 5322 4.5.
_OURS = rb"([xX](?i:-spam-(?:status|flag|level|id|prev-subject|label|checks)))[ \t]*+:"
_OUR_NAME = re.compile(_OURS)
_OUR_FIELD = re.compile(rb"\n%b[^\n]*+(?>(?:\n[ \t][^\n]*+)*)" % _OURS)
_SUBJECT_NAME = re.compile(rb"[sS](?i:ubject)[ \t]*+:")
_SUBJECT = re.compile(rb"\n" + _SUBJECT_NAME.pattern)
_WHOLE_FIELDS = re.compile(rb".*\n(?=[^ \t])", re.DOTALL)
_NEXT_FIELD = re.compile(rb"\n(?![ \t])")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINE_END = re.compile(r"[\r\n\0]+[ \t]*")
_ID = re.compile(rb"([0-9a-f]{32})\b")
_TRIAL_ID = re.compile(rb"\bid=" + _ID.pattern)
_SIGNATURES = frozenset([b"dkim-signature", b"arc-message-signature", b"domainkey-signature"])
_MAX_TAGGED_SUBJECTS = 100
_MAX_TAGGED_BYTES = 1 << 20  # of Subjects, for a milter, which has to send each one back whole
# A header block may be the whole message, so no more than this is searched or copied at a time.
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


def splice(raw: bytes, edits: Edits, size: int | None = None) -> Iterator[bytes | memoryview]:
    """The pieces of the edited message, or of its first `size` bytes, which must include the headers.

    They are made as they are read, so the message is never held twice. An empty piece follows each
    step of a long header block: a reader on the event loop should then let other mail have a turn.
    New lines end as the first one does.
    """
    view = memoryview(raw)[:size]
    if not (edits.add or edits.strip or edits.tag):
        return iter([view])
    start, end = _header_span(raw)
    first_end = raw.find(b"\n", start)
    newline = b"\r\n" if first_end < 0 or raw[first_end - 1 : first_end] == b"\r" else b"\n"
    subjects = _subjects(raw, start, end) if edits.tag else []
    added = _added_fields(_field_start(raw, *subjects[0]) if subjects else b"", edits, newline)
    top = b"".join([b"%b: %b%b" % (name.encode(), value, newline) for name, value in added])
    has_ours = end - start > _STEP or _OUR_NAME.match(raw, start) or _OUR_FIELD.search(raw, start, end)
    if not subjects and not (edits.strip and has_ours):  # most mail only gains fields on top
        return filter(None, (view[:start], top, view[start:]))

    def pieces() -> Iterator[bytes | memoryview]:
        yield from filter(None, (view[:start], top))
        done = start
        for at, after in subjects:
            yield from _kept(raw, done, at, edits.strip)
            field = _field_start(raw, at, after)
            yield _tagged_field(field, edits, newline)
            if rest := view[at + len(field) : after]:
                yield rest
            done = after
        yield from _kept(raw, done, end, edits.strip)
        if end < len(view):
            yield view[end:]

    return pieces()


def header_changes(raw: bytes, edits: Edits) -> list[Change]:
    """In an order in which no change moves the field that a later one means.

    More than MAX_CHANGES means that the list is incomplete.
    """
    start, end = _header_span(raw)
    changes = list(islice(_deletions(raw, start, end), MAX_CHANGES + 1))[::-1] if edits.strip else []
    spans = _subjects(raw, start, end) if edits.tag else []
    room, first = _MAX_TAGGED_BYTES, b""
    for index, (at, after) in enumerate(spans, 1):
        if room <= 0:
            break
        room -= after - at
        field = raw[at:after].replace(b"\r\n", b"\n").removesuffix(b"\n")
        first = first or field
        if (tagged := _tagged_field(field, edits, b"\n")) != field:
            changes.append(Change(field[:7].decode(), index, _as_text(_value(tagged))))
    added = _added_fields(first, edits, b"\n")
    return changes + [Change(name, 0, _as_text(value)) for name, value in reversed(added)]


def untagged_reply(raw: bytes, tags: tuple[str, ...]) -> bytes:
    """An outbound reply without our tag in its Subject. Any other message comes back as it is."""
    if (found := _untagged_subject(raw, tags)) is None:
        return raw
    start, end, value = found
    return b"".join([memoryview(raw)[:start], value, memoryview(raw)[end:]])


def untagging_changes(raw: bytes, tags: tuple[str, ...]) -> list[Change]:
    """The same, for a milter."""
    found = _untagged_subject(raw, tags)
    return [Change("Subject", 1, _as_text(found[2].replace(b"\r\n", b"\n")))] if found else []


def spam_id_of(raw: bytes) -> str | None:
    """The id that we gave a delivered message, in its topmost X-Spam-Id or in the field of trial mode."""
    fields = read_fields(raw)
    found = _ID.match(fields.get(b"x-spam-id", b"")) or _TRIAL_ID.search(fields.get(b"x-spamd-trial", b""))
    return found[1].decode() if found else None


def _untagged_subject(raw: bytes, tags: tuple[str, ...]) -> tuple[int, int, bytes] | None:
    """Where the value stands, and what replaces it. A forward keeps the tag, as a warning to its reader."""
    start = message_start(raw)
    end = min(find_body(raw, start)[0] + 1, start + _STEP, len(raw))
    spans = _subjects(raw, start, end) if tags else []
    if len(spans) != 1 or spans[0][1] - start >= _STEP:
        return None
    field = _field_start(raw, *spans[0]).removesuffix(b"\r")
    value, after = _value(field), spans[0][0] + len(field)
    bare = without_quoted_tags(value, tags, b"\r\n" if raw.startswith(b"\r", after) else b"\n")
    if bare == value or read_provenance(raw).is_forward or not _SIGNATURES.isdisjoint(read_fields(raw)):
        return None
    return after - len(value), after, bare


def _header_span(raw: bytes) -> tuple[int, int]:
    """The whole header block, however long, with its last line end."""
    start = message_start(raw)
    # A first line that begins with a blank would continue a field put above it.
    if raw[start : start + 1] in (b" ", b"\t"):
        start = max(start, raw.rfind(b"\n", start, _search(_NEXT_FIELD, raw, start, len(raw)) + 1) + 1)
    if raw.startswith((b"\n", b"\r\n"), start):
        return start, start
    return start, min(_search(_BLANK_LINE, raw, start, len(raw)) + 1, len(raw))


def _search(pattern: re.Pattern[bytes], raw: bytes, start: int, end: int) -> int:
    """Where a pattern that begins with LF is first found, or else `end`. Other threads run between steps."""
    while start < end:
        line_end = raw.find(b"\n", start + _STEP, end)
        stop = end if line_end < 0 else line_end
        if found := pattern.search(raw, start, stop + 2):
            return min(found.start(), end)
        start = stop
    return end


def _field_end(raw: bytes, start: int, end: int) -> int:
    return min(_search(_NEXT_FIELD, raw, start, end) + 1, end)


def _field_start(raw: bytes, start: int, end: int) -> bytes:
    """The field without its last LF; of a huge one, only the beginning."""
    return raw[start : min(end, start + _STEP)].removesuffix(b"\n")


def _steps(raw: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans of whole fields. One that is longer than _STEP is a single field."""
    while end - start > _STEP:
        fields = _WHOLE_FIELDS.match(raw, start, start + _STEP)
        after = fields.end() if fields else _field_end(raw, start, end)
        yield start, after
        start = after
    if start < end:
        yield start, end


def _kept(raw: bytes, start: int, end: int, strip: bool) -> Iterator[bytes | memoryview]:
    """The fields in this span, with `strip` less ours."""
    for at, after in _steps(raw, start, end):
        if at > start:
            yield b""
        if strip and after - at <= _STEP:
            fields = _OUR_FIELD.sub(b"", b"\n" + raw[at:after])[1:]
            if fields[-1:] == b"\r" != raw[after - 1 : after]:
                fields += b"\n"  # the removed field was the last, and had no line end to leave behind
            if fields:
                yield fields
        elif not (strip and _OUR_NAME.match(raw, at, after)):
            yield memoryview(raw)[at:after]


def _subjects(raw: bytes, start: int, end: int) -> list[tuple[int, int]]:
    """Each span includes the field's last line end."""
    spans: list[tuple[int, int]] = []
    while len(spans) < _MAX_TAGGED_SUBJECTS:
        if not _SUBJECT_NAME.match(raw, start, end):
            start = _search(_SUBJECT, raw, start, end) + 1
        if start >= end:
            break
        spans.append((start, _field_end(raw, start, end)))
        start = spans[-1][1]
    return spans


def _deletions(raw: bytes, start: int, end: int) -> Iterator[Change]:
    seen: Counter[bytes] = Counter()
    for at, after in _steps(raw, start, end):
        if after - at <= _STEP:
            names = _OUR_FIELD.findall(b"\n" + raw[at:after])
        else:
            names = [found[1]] if (found := _OUR_NAME.match(raw, at, after)) else []
        for name in names:
            seen[name.lower()] += 1
            yield Change(name.decode(), seen[name.lower()], None)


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
    """`field` has no LF at its end."""
    value = _value(field)
    if _is_tagged(value, edits):
        return field
    value = without_quoted_tags(value, (edits.tag, *edits.known_tags), newline)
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
