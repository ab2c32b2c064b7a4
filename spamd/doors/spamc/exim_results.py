"""What Exim has verified. A scanner is not shown the fields that a DATA ACL adds, so they come as User."""

import binascii
import re

from spamd.doors.spamc.request import Request
from spamd.mail.mime.fields import message_start

_PREFIX = "results="
_FIELD = re.compile(rb"^Authentication-Results:[^\n]*+(?>(?:\n[ \t][^\n]*+)*)", re.IGNORECASE | re.MULTILINE)


def with_exim_results(request: Request, raw: bytes) -> bytes:
    """The message to scan, with them above Exim's Received line, where they are believed."""
    fields = _sent_fields(request.fields.get("user", "")) if request.is_from_exim else []
    if not fields:
        return raw
    start, view = message_start(raw), memoryview(raw)
    return b"".join([view[:start], *fields, view[start:]])


def _sent_fields(user: str) -> list[bytes]:
    try:
        sent = binascii.a2b_base64(user.partition(_PREFIX)[2])
    except ValueError:
        return []
    whole = sent.rpartition(b";")[0]  # the ACL ends them with ";", and may have cut them short
    return [field + b"\n" for field in _FIELD.findall(whole)]
