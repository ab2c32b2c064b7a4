"""The header block of a report, which is all that is read until its reporter is known."""

from dataclasses import dataclass

from spamd.mail.edits.spam_id import spam_id_of
from spamd.mail.mime.fields import find_body, first_values, message_start, unfolded_lines
from spamd.mail.provenance import Provenance, read_provenance


@dataclass(frozen=True, slots=True)
class ReportHead:
    raw: bytes  # the whole message
    body_start: int
    lines: list[bytes]
    fields: dict[bytes, bytes]
    provenance: Provenance
    spam_id: str | None  # set if it was delivered through us

    @property
    def is_redirect(self) -> bool:
        return b"resent-from" in self.fields or b"resent-to" in self.fields

    def as_received(self) -> bytes:
        """A redirect without the trace of its second journey."""
        resent = next((at for at, line in enumerate(self.lines) if line[:7].lower() == b"resent-"), 0)
        ours = next((at for at, line in enumerate(self.lines) if line[:6].lower() == b"x-spam"), resent)
        # Some programs put the Resent fields last. Then only the topmost hop is known to be new.
        is_last = any(line[:5].lower() == b"from:" for line in self.lines[:resent])
        new = ours if ours < resent or not is_last else 1
        kept = [line for line in self.lines[:new] if not line.lower().startswith((b"received:", b"dkim-"))]
        return b"\n".join([*kept, *self.lines[new:], b"", self.raw[self.body_start :]])


def read_head(raw: bytes) -> ReportHead:
    start = message_start(raw)
    end, body_start = find_body(raw, start)
    lines = unfolded_lines(raw, start, end)
    fields = first_values(lines)
    return ReportHead(raw, body_start, lines, fields, read_provenance(raw), spam_id_of(raw))
