"""Puts stored mail back into the order in which a filter would have met it."""

import contextlib
from email.utils import mktime_tz, parsedate_tz

from spamd.mailboxes.stored import Stored


def arrival_time(message: Stored, fields: dict[bytes, bytes]) -> float:
    """By the last server's Received, since a sender chooses Date and a copy changes a file's time."""
    for stamp in (fields.get(b"received", b"").rpartition(b";")[2], fields.get(b"date", b"")):
        with contextlib.suppress(ValueError, OverflowError):
            if parsed := parsedate_tz(stamp.decode("latin-1")):
                return mktime_tz(parsed)
    return message.time or 0.0
