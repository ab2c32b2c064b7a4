"""Reads back the id that we gave a message."""

import re

from spamd.mail.mime.fields import read_fields

_ID = re.compile(rb"([0-9a-f]{32})\b")
_TRIAL_ID = re.compile(rb"\bid=" + _ID.pattern)


def spam_id_of(raw: bytes) -> str | None:
    """The id that we gave a delivered message, in its topmost X-Spam-Id or in the field of trial mode."""
    fields = read_fields(raw)
    found = _ID.match(fields.get(b"x-spam-id", b"")) or _TRIAL_ID.search(fields.get(b"x-spamd-trial", b""))
    return found[1].decode() if found else None
