"""Finds fields in a header block of any size, a bounded step at a time."""

import re
from collections.abc import Iterator

from spamd.mail.mime.fields import message_start

# Blanks before the colon: RFC 5322 4.5.
_OURS = rb"([xX](?i:-spam-(?:status|flag|level|id|prev-subject|label|checks)))[ \t]*+:"
OUR_NAME = re.compile(_OURS)
OUR_FIELD = re.compile(rb"\n%b[^\n]*+(?>(?:\n[ \t][^\n]*+)*)" % _OURS)
_SUBJECT_NAME = re.compile(rb"[sS](?i:ubject)[ \t]*+:")
_SUBJECT = re.compile(rb"\n" + _SUBJECT_NAME.pattern)
_WHOLE_FIELDS = re.compile(rb".*\n(?=[^ \t])", re.DOTALL)
_NEXT_FIELD = re.compile(rb"\n(?![ \t])")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MAX_TAGGED_SUBJECTS = 100
# A header block may be the whole message, so no more than this is searched or copied at a time.
STEP = 1 << 17


def header_span(raw: bytes) -> tuple[int, int]:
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
        line_end = raw.find(b"\n", start + STEP, end)
        stop = end if line_end < 0 else line_end
        if found := pattern.search(raw, start, stop + 2):
            return min(found.start(), end)
        start = stop
    return end


def _field_end(raw: bytes, start: int, end: int) -> int:
    return min(_search(_NEXT_FIELD, raw, start, end) + 1, end)


def field_start(raw: bytes, start: int, end: int) -> bytes:
    """The field without its last LF; of a huge one, only the beginning."""
    return raw[start : min(end, start + STEP)].removesuffix(b"\n")


def field_runs(raw: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans of whole fields. One that is longer than STEP is a single field."""
    while end - start > STEP:
        fields = _WHOLE_FIELDS.match(raw, start, start + STEP)
        after = fields.end() if fields else _field_end(raw, start, end)
        yield start, after
        start = after
    if start < end:
        yield start, end


def subject_spans(raw: bytes, start: int, end: int) -> list[tuple[int, int]]:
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
