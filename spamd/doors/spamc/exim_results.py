"""What Exim has verified. A scanner is not shown the fields that a DATA ACL adds, so they come as User."""

import binascii
import re

from spamd.doors.spamc.request import Request
from spamd.mail.mime.fields import MAX_BLOCK_BYTES, find_body, message_start

_PREFIX = "results="
_FIELD = re.compile(rb"^Authentication-Results:[^\n]*+(?>(?:\n[ \t][^\n]*+)*)", re.IGNORECASE | re.MULTILINE)
_NAME = re.compile(rb"^(?=Authentication-Results:)", re.IGNORECASE | re.MULTILINE)


def with_exim_results(request: Request, raw: bytes) -> bytes:
    """The message to scan. Exim removes no forged results, so those below its Received line do not count."""
    if not request.is_from_exim:
        return raw
    start = message_start(raw)
    end = find_body(raw, start)[0]
    head = min(end, start + MAX_BLOCK_BYTES)  # of a longer block, the reader sees only the two ends
    tail, view = max(head, end - MAX_BLOCK_BYTES), memoryview(raw)
    theirs = max(start, raw.find(b"\nReceived:", start, head))
    top, bottom = (_NAME.sub(b"X-Original-", part) for part in (view[theirs:head], view[tail:end]))
    fields = _sent_fields(request.fields.get("user", ""))
    return b"".join([view[:start], *fields, view[start:theirs], top, view[head:tail], bottom, view[end:]])


def _sent_fields(user: str) -> list[bytes]:
    try:
        sent = binascii.a2b_base64(user.partition(_PREFIX)[2])
    except ValueError:
        return []
    whole = sent.rpartition(b";")[0]  # the ACL ends them with ";", and may have cut them short
    return [field + b"\n" for field in _FIELD.findall(whole)]
