"""Edits, made in the message itself."""

from collections.abc import Iterator

from spamd.mail.edits.block import (
    OUR_FIELD,
    OUR_NAME,
    STEP,
    field_runs,
    field_start,
    header_span,
    subject_spans,
)
from spamd.mail.edits.writing import Edits, added_fields, tagged_field


def splice(raw: bytes, edits: Edits, size: int | None = None) -> Iterator[bytes | memoryview]:
    """The pieces of the edited message, or of its first `size` bytes, which must include the headers.

    They are made as they are read, so the message is never held twice. An empty piece follows each
    step of a long header block: a reader on the event loop should then let other mail have a turn.
    New lines end as the first one does.
    """
    view = memoryview(raw)[:size]
    if not (edits.add or edits.strip or edits.tag):
        return iter([view])
    start, end = header_span(raw)
    first_end = raw.find(b"\n", start)
    newline = b"\r\n" if first_end < 0 or raw[first_end - 1 : first_end] == b"\r" else b"\n"
    subjects = subject_spans(raw, start, end) if edits.tag else []
    added = added_fields(field_start(raw, *subjects[0]) if subjects else b"", edits, newline)
    top = b"".join([b"%b: %b%b" % (name.encode(), value, newline) for name, value in added])
    has_ours = end - start > STEP or OUR_NAME.match(raw, start) or OUR_FIELD.search(raw, start, end)
    if not subjects and not (edits.strip and has_ours):  # most mail only gains fields on top
        return filter(None, (view[:start], top, view[start:]))

    def pieces() -> Iterator[bytes | memoryview]:
        yield from filter(None, (view[:start], top))
        done = start
        for at, after in subjects:
            yield from _kept(raw, done, at, edits.strip)
            field = field_start(raw, at, after)
            yield tagged_field(field, edits, newline)
            if rest := view[at + len(field) : after]:
                yield rest
            done = after
        yield from _kept(raw, done, end, edits.strip)
        if end < len(view):
            yield view[end:]

    return pieces()


def _kept(raw: bytes, start: int, end: int, strip: bool) -> Iterator[bytes | memoryview]:
    """The fields in this span, with `strip` less ours."""
    for at, after in field_runs(raw, start, end):
        if at > start:
            yield b""
        if strip and after - at <= STEP:
            fields = OUR_FIELD.sub(b"", b"\n" + raw[at:after])[1:]
            if fields[-1:] == b"\r" != raw[after - 1 : after]:
                fields += b"\n"  # the removed field was the last, and had no line end to leave behind
            if fields:
                yield fields
        elif not (strip and OUR_NAME.match(raw, at, after)):
            yield memoryview(raw)[at:after]
