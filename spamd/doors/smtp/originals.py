"""Under which address mail reached each recipient, as far as its sender cannot have made that up."""

from msgspec.structs import replace

from spamd.doors.listening.gate import Gate
from spamd.service.envelope import Envelope
from spamd.service.scan.trace import sole_recipient
from spamd.service.service import Service


async def with_proven_originals(envelope: Envelope, raw: bytes, service: Service, gate: Gate) -> Envelope:
    """An MTA passes on its client's ORCPT (RFC 3461 5.2.1), which could name an exempt address.

    So the MTA's Received line decides, and where that names nobody, the aliases must confirm the claim.
    """
    if not envelope.originals or envelope.originals == envelope.recipients:
        return envelope
    pairs = list(zip(envelope.originals, envelope.recipients, strict=True))
    if seen := sole_recipient(raw):
        return replace(envelope, originals=tuple([to if claim == to else seen for claim, to in pairs]))
    proven = await gate.run(service.readers.expansions, [(claim, to) for claim, to in pairs if claim != to])
    return replace(envelope, originals=tuple([claim if (claim, to) in proven else to for claim, to in pairs]))
