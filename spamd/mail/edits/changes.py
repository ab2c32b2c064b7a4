"""Edits, listed for a milter."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from spamd.mail.edits.block import OUR_FIELD, OUR_NAME, STEP, field_runs, header_span, subject_spans
from spamd.mail.edits.writing import Edits, added_fields, tagged_field, value_of

MAX_CHANGES = 10_000  # for a milter: Postfix searches the header block anew for each
_MAX_TAGGED_BYTES = 1 << 20  # of Subjects, for a milter, which has to send each one back whole


class Change(msgspec.Struct, frozen=True, gc=False):
    """A value has no leading blank, is folded with LF, and holds raw bytes as surrogate escapes."""

    name: str
    index: int  # which occurrence of that name, from 1; 0 adds a field on top
    value: str | None  # None deletes


def header_changes(raw: bytes, edits: Edits) -> list[Change]:
    """In an order in which no change moves the field that a later one means.

    More than MAX_CHANGES means that the list is incomplete.
    """
    start, end = header_span(raw)
    changes = list(islice(_deletions(raw, start, end), MAX_CHANGES + 1))[::-1] if edits.strip else []
    spans = subject_spans(raw, start, end) if edits.tag else []
    room, first = _MAX_TAGGED_BYTES, b""
    for index, (at, after) in enumerate(spans, 1):
        if room <= 0:
            break
        room -= after - at
        field = raw[at:after].replace(b"\r\n", b"\n").removesuffix(b"\n")
        first = first or field
        if (tagged := tagged_field(field, edits, b"\n")) != field:
            changes.append(Change(field[:7].decode(), index, as_text(value_of(tagged))))
    added = added_fields(first, edits, b"\n")
    return changes + [Change(name, 0, as_text(value)) for name, value in reversed(added)]


def _deletions(raw: bytes, start: int, end: int) -> Iterator[Change]:
    seen: Counter[bytes] = Counter()
    for at, after in field_runs(raw, start, end):
        if after - at <= STEP:
            names = OUR_FIELD.findall(b"\n" + raw[at:after])
        else:
            names = [found[1]] if (found := OUR_NAME.match(raw, at, after)) else []
        for name in names:
            seen[name.lower()] += 1
            yield Change(name.decode(), seen[name.lower()], None)


def as_text(value: bytes) -> str:
    return value.decode("utf-8", "surrogateescape")
