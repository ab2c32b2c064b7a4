"""The login that our MTA writes into outbound mail for spamd to read, and that recipients must not see."""

import re

from spamd.mail.mime.fields import MAX_BLOCK_BYTES, find_body, message_start

# Signers leave Comments out (RFC 6376 5.4.1), and a site's rules that drop Received lines leave it in.
LOGIN_FIELD = "Comments: spamd-login="

_OUR_FIELD = re.compile(rb"^%b([^\r\n]*+)\r?\n" % LOGIN_FIELD.encode(), re.MULTILINE)
_RECEIVED = re.compile(rb"^(?i:received):[ \t]*+", re.MULTILINE)
# Postfix writes the login directly before "by". The client's name and certificate come earlier, and
# its recipient later, so neither can pass for it.
_IN_RECEIVED = re.compile(
    rb"from \S++ \([^()]*+\)(?>(?:\s++\((?!Authenticated sender: )(?>(?:[^()]++|\([^()]*+\))*)\))*)"
    rb"(\s++\(Authenticated sender: ([^()]{1,254}+)\))\s++by "
)


def read_login(raw: bytes) -> str | None:
    return _find(raw)[0]


def without_login(raw: bytes) -> list[bytes | memoryview]:
    """The pieces of the message. Beside our own field, a login in the Received line is the site's choice."""
    view, done = memoryview(raw), 0
    pieces: list[bytes | memoryview] = []
    for start, end in _find(raw)[1]:
        pieces.append(view[done:start])
        done = end
    return [piece for piece in (*pieces, view[done:]) if piece] if done else [raw]


def _find(raw: bytes) -> tuple[str | None, list[tuple[int, int]]]:
    """The login, and the places that name it. Below the MTA's own Received line, the client writes."""
    start = message_start(raw)
    end = min(find_body(raw, start)[1], start + 4 * MAX_BLOCK_BYTES)  # Postfix adds one for each recipient
    received = _RECEIVED.search(raw, start, end)
    if ours := list(_OUR_FIELD.finditer(raw, start, received.start() if received else end)):
        return ours[0][1][:254].decode("utf-8", "replace") or None, [field.span() for field in ours]
    if received and (comment := _IN_RECEIVED.match(raw, received.end(), min(end, received.end() + 4000))):
        return comment[2].decode("utf-8", "replace"), [comment.span(1)]
    return None, []
