"""What leads from the MTA's log to a message: its queue id, its client's address and its recipient."""

import re
from typing import NamedTuple

_SEARCHED_BYTES = 4000
_RECEIVED = re.compile(rb"^received:(.*+(?>(?:\n[ \t].*+)*))", re.IGNORECASE | re.MULTILINE)
# As Exim and as Postfix write the address that connected. One that the client gave in HELO is not taken.
_CLIENT = re.compile(
    rb" *+from (?:\[(?=\S++ \((?:helo|port|ident)=)|\S++\s++\((?:[^\s()=\[]++ )?\[|\[)"
    rb"(?:IPv6:)?([0-9a-fA-F:.]{3,45})\]"
)
_QUEUE_ID = re.compile(rb"\sid\s++([\w.-]{1,64})")
_SOLE_RECIPIENT = re.compile(rb"\n[ \t]++for <([^<>\n]{1,320})>;[^<>;]*+\Z")
_ADDRESS = re.compile(r"(?:IPv6:)?([0-9a-f:.]{3,45})", re.ASCII | re.IGNORECASE)
_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Trace(NamedTuple):
    queue_id: str = ""  # safe to log
    client: str = ""


def read_trace(raw: bytes, queue_id: str = "", client: str = "") -> Trace:
    r"""What the door was told, or else what the top Received field says, which is our own MTA's.

    >>> read_trace(b"Received: from [192.0.2.9] (unknown [192.0.2.1])\n\tby mx with ESMTP id 4F3A2B;\n\n")
    Trace(queue_id='4F3A2B', client='192.0.2.1')
    >>> read_trace(b"Received: from [192.0.2.1] (helo=[192.0.2.9])\n\tby mx\n\tid 1tQx-0003aB-2k\n\n")
    Trace(queue_id='1tQx-0003aB-2k', client='192.0.2.1')
    >>> [read_trace(b"", "", x).client for x in ("IPV6:2001:DB8::1", "[UNAVAILABLE]")]
    ['2001:db8::1', '']
    """
    if not _PLAIN_ID.fullmatch(queue_id):  # XFORWARD has "[UNAVAILABLE]" before the queue
        queue_id = ""
    client = given[1] if client and (given := _ADDRESS.fullmatch(client)) else ""
    if not (queue_id and client) and (field := _RECEIVED.search(raw, 0, _SEARCHED_BYTES)):
        queue_id = queue_id or _found(_QUEUE_ID.search(field[1]))
        client = client or _found(_CLIENT.match(field[1]))
    return Trace(queue_id, client.lower())


def sole_recipient(raw: bytes) -> str:
    r"""The address that our MTA's client gave, which it writes only if there was one (RFC 5321 4.4).

    >>> sole_recipient(b"Received: from a\n\tby mx id 4F\n\tfor <sales@example.com>; Sat, 2 Jan\n\n")
    'sales@example.com'
    >>> sole_recipient(b"Received: from a by mx; Sat\nReceived: by a\n\tfor <sales@example.com>; Sat\n\n")
    ''
    """
    field = _RECEIVED.search(raw, 0, _SEARCHED_BYTES)
    found = field and _SOLE_RECIPIENT.search(field[1])
    return found[1].decode(errors="replace") if found else ""


def _found(match: re.Match[bytes] | None) -> str:
    return match[1].decode() if match and match[1] != b"unknown" else ""
