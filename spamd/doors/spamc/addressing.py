"""Whose mail a request carries. The protocol has no envelope, only a User."""

import re

from spamd.doors.spamc.request import Request
from spamd.service.envelope import Envelope
from spamd.service.scan.trace import read_trace
from spamd.service.service import Service

MAX_RECIPIENTS = 1000
_TOP_BYTES = 4000

# Exim writes these lines above the message and its own Received line (spool_mbox.c).
_EXIM_ENVELOPE = re.compile(rb"From [^\n]*+\n(?:X-Envelope-From: <([^\n]*)>\n)?X-Envelope-To: ([^\n]*+)\n")
# In its Received line Exim leaves out "helo=" if that is the host's name.
_EXIM_HELO = re.compile(rb"\nReceived: from (?:[^\n]*?[ (]helo=)?([\w.-]*+)")
_LISTED_ADDRESS = re.compile(r'(?>(?:"(?>(?:[^"\\]++|\\.)*)"?|[^", ]++)+)')


def envelope_of(request: Request, raw: bytes, service: Service) -> Envelope:
    """Exim's User names no recipient, so its envelope counts instead.

    Exim always writes the first lines itself. From any other client, and anywhere further down, the same
    fields may be the sender's work.
    """
    if request.is_from_exim and (written := _EXIM_ENVELOPE.match(raw, 0, 1 << 20)):
        sender, listed = (part.decode("utf-8", "replace") for part in written.groups(b""))
        return Envelope(sender, tuple(_LISTED_ADDRESS.findall(listed)[:MAX_RECIPIENTS]))
    user = request.fields.get("user")
    return Envelope("", (service.user_of(user),) if user else ())


def client_of(request: Request, raw: bytes) -> tuple[str, str]:
    """The address and HELO name of the MTA's client. Only from Exim is the first Received line surely its."""
    if not (request.is_from_exim and (written := _EXIM_ENVELOPE.match(raw, 0, 1 << 20))):
        return "", ""
    top = raw[written.end() - 1 : written.end() + _TOP_BYTES]
    helo = _EXIM_HELO.search(top)
    return read_trace(top).client, helo[1].decode() if helo else ""
