"""The milter protocol's packets. It has no RFC: names and numbers are those of Postfix's milter8.c.

No library fits. pymilter needs a compiler and brings its own threads; kilter.protocol and
purepythonmilter both call themselves unfinished, and the part that we need is this file.
"""

import re
import struct
from dataclasses import dataclass

from spamd.doors.listening.answers import Answer
from spamd.mail.edits.changes import Change

MAX_PACKET = 1 << 20  # a body chunk is at most 64 KiB, and Postfix cuts a header field at 100 KiB

# What the MTA sends (SMFIC_*).
ABORT, BODY, CONNECT, MACROS, END, HELO, HEADER, MAIL = b"ABCDEHLM"
END_OF_HEADERS, NEGOTIATE, QUIT, RCPT, DATA, UNKNOWN, NEXT_CLIENT = b"NOQRTUK"

_NUMBER = struct.Struct("!I")
_OPTIONS = struct.Struct("!III")
_NEEDED_ACTIONS = 0x01 | 0x08 | 0x10  # SMFIF_ADDHDRS, DELRCPT, CHGHDRS
_CHOOSE_MACROS = 0x100  # SMFIF_SETSYMLIST
_LEADING_SPACE = 1 << 20  # SMFIP_HDR_LEADSPC
_UNWANTED_EVENTS = 1 << 6 | 1 << 8 | 1 << 9  # SMFIP_NOEOH, NOUNKNOWN, NODATA
# SMFIP_NR_*. MAIL is answered, or Postfix would hold it back and a stop could not see the transaction.
_NO_REPLY = {HEADER: 1 << 7, CONNECT: 1 << 12, HELO: 1 << 13, RCPT: 1 << 15, BODY: 1 << 19}
_EVENTS = frozenset((CONNECT, HELO, MAIL, RCPT, DATA, UNKNOWN, HEADER, END_OF_HEADERS, BODY))
# By SMFIM_ENVFROM and SMFIM_EOM. Asking for them makes us independent of the MTA's own lists.
_WANTED_MACROS = {2: b"j v {tls_version} {auth_type} {auth_authen}", 5: b"i"}


class BadPacket(Exception):
    """The other side is no MTA that we can work with. The text quotes nothing that it sent."""


def packet(kind: bytes, payload: bytes = b"") -> bytes:
    return _NUMBER.pack(len(payload) + 1) + kind + payload


CONTINUE, DISCARD = packet(b"c"), packet(b"d")


def split(data: bytes) -> tuple[list[tuple[int, bytes]], bytes]:
    r"""Each whole packet as its command and payload, and the bytes that are left over.

    >>> split(b"\0\0\0\3Bhi\0\0")
    ([(66, b'hi')], b'\x00\x00')
    """
    found, start, size, read = [], 0, len(data), _NUMBER.unpack_from
    while start + 4 <= size:
        (length,) = read(data, start)
        if not 0 < length <= MAX_PACKET:
            raise BadPacket("a packet has an impossible length")
        end = start + 4 + length
        if end > size:
            break
        found.append((data[start + 4], data[start + 5 : end]))
        start = end
    return found, data[start:]


@dataclass(frozen=True, slots=True)
class Terms:
    """What a connection has agreed on."""

    answered: frozenset[int]  # the events after which the MTA waits for us
    leading_space: bool  # header values come and go with the blank after the colon

    def header_change(self, change: Change) -> bytes:
        value = b""  # which deletes
        if change.value is not None:
            value = b" " * self.leading_space + change.value.encode("utf-8", "surrogateescape")
        field = b"%b\0%b\0" % (change.name.encode(), value)
        return packet(b"m" if change.index else b"i", _NUMBER.pack(change.index) + field)


def negotiate(offer: bytes) -> tuple[Terms, bytes]:
    """The terms, and the packet that tells them to the MTA."""
    if len(offer) < _OPTIONS.size:
        raise BadPacket("its options are cut short")
    version, actions, options = _OPTIONS.unpack_from(offer)
    if version < 2 or actions & _NEEDED_ACTIONS != _NEEDED_ACTIONS:
        raise BadPacket("it does not let a milter change headers and recipients")
    options &= _UNWANTED_EVENTS | _LEADING_SPACE | sum(_NO_REPLY.values())
    actions &= _NEEDED_ACTIONS | (_CHOOSE_MACROS if version >= 6 else 0)
    answer = _OPTIONS.pack(min(version, 6), actions, options)
    if actions & _CHOOSE_MACROS:
        answer += b"".join(_NUMBER.pack(stage) + names + b"\0" for stage, names in _WANTED_MACROS.items())
    answered = frozenset(event for event in _EVENTS if not options & _NO_REPLY.get(event, 0))
    return Terms(answered, bool(options & _LEADING_SPACE)), packet(b"O", answer)


def read_macros(pairs: bytes) -> dict[bytes, bytes]:
    r"""
    >>> read_macros(b"{auth_authen}\0sales\0i\0A1\0")
    {b'auth_authen': b'sales', b'i': b'A1'}
    """
    words = pairs.split(b"\0", 200)
    return {name.strip(b"{}"): value for name, value in zip(words[::2], words[1::2], strict=False)}


def remove_recipient(given: bytes) -> bytes:
    return packet(b"-", given + b"\0")


def refusal(answer: Answer) -> bytes:
    """An SMTP reply of one line. The MTA reads the text as a printf format."""
    text = re.sub("[^ -~]", " ", answer.text[:400]).replace("%", "%%")
    return packet(b"y", f"{answer.code} {answer.status} {text}\0".encode())
