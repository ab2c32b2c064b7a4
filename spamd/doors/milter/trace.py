"""The MTA's own Received line, which it hides from milters.

Every other door sees that line, and it alone says truly where the mail came from. Without it the
topmost Received line would be one that the sender wrote. So it is made again, in Postfix's layout,
for scoring only.
"""

import re
import time
from collections.abc import Mapping, Sequence

_UNSAFE = re.compile(rb'[^!-~]|[<>()\\";]')


def client_address(connect: bytes) -> bytes:
    """`connect` is that event's payload: a name, NUL, the address family, a port and an address."""
    place = connect.partition(b"\0")[2]
    return place[3:].rstrip(b"\0").removeprefix(b"IPv6:") if place[:1] in (b"4", b"6") else b""


def received(connect: bytes, helo: bytes, macros: Mapping[bytes, bytes], to: Sequence[str]) -> bytes:
    name, address = connect.partition(b"\0")[0], client_address(connect)
    name = b"unknown" if name.startswith(b"[") else _word(name)
    address = _word(b"IPv6:" + address if b":" in address else address)
    return b"Received: from %b (%b [%b])\r\n\tby %b (%b) with %b id %b%b%b\r\n" % (
        _word(helo) if helo else name,
        name,
        address,
        _word(macros.get(b"j", b"")),
        _word(macros.get(b"v", b"").partition(b" ")[0]),
        b"ESMTPS" if macros.get(b"tls_version") else b"ESMTP",
        _word(macros.get(b"i", b"")),
        b"\r\n\tfor <%b>; " % _word(to[0].encode()) if len(to) == 1 else b";\r\n\t",
        time.strftime("%a, %e %b %Y %H:%M:%S %z (%Z)").encode(),
    )


def _word(text: bytes) -> bytes:
    """The client chooses some of these, and must not be able to add a comment or a line."""
    return _UNSAFE.sub(b"?", text[:255]) or b"unknown"
