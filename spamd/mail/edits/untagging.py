"""Takes our tag off an outbound reply."""

from spamd.mail.edits.block import STEP, field_start, subject_spans
from spamd.mail.edits.changes import Change, as_text
from spamd.mail.edits.writing import value_of
from spamd.mail.mime.fields import find_body, message_start, read_fields
from spamd.mail.provenance import read_provenance
from spamd.mail.subjects import without_quoted_tags

_SIGNATURES = frozenset([b"dkim-signature", b"arc-message-signature", b"domainkey-signature"])


def untagged_reply(raw: bytes, tags: tuple[str, ...]) -> bytes:
    """An outbound reply without our tag in its Subject. Any other message comes back as it is."""
    if (found := _untagged_subject(raw, tags)) is None:
        return raw
    start, end, value = found
    return b"".join([memoryview(raw)[:start], value, memoryview(raw)[end:]])


def untagging_changes(raw: bytes, tags: tuple[str, ...]) -> list[Change]:
    """The same, for a milter."""
    found = _untagged_subject(raw, tags)
    return [Change("Subject", 1, as_text(found[2].replace(b"\r\n", b"\n")))] if found else []


def _untagged_subject(raw: bytes, tags: tuple[str, ...]) -> tuple[int, int, bytes] | None:
    """Where the value stands, and what replaces it. A forward keeps the tag, as a warning to its reader."""
    start = message_start(raw)
    end = min(find_body(raw, start)[0] + 1, start + STEP, len(raw))
    spans = subject_spans(raw, start, end) if tags else []
    if len(spans) != 1 or spans[0][1] - start >= STEP:
        return None
    field = field_start(raw, *spans[0]).removesuffix(b"\r")
    value, after = value_of(field), spans[0][0] + len(field)
    bare = without_quoted_tags(value, tags, b"\r\n" if raw.startswith(b"\r", after) else b"\n")
    if bare == value or read_provenance(raw).is_forward or not _SIGNATURES.isdisjoint(read_fields(raw)):
        return None
    return after - len(value), after, bare
