"""Which domains signed a message (RFC 6376)."""

from spamd.mail.domains import registered_domain
from spamd.senders.signed_mail import Signature, SignedMail

MAX_SIGNATURES = 5
_MAX_READ = 20


def signatures_of(mail: SignedMail, author: str) -> list[Signature]:
    """Those that are checked. The author's come first, so that no number of others can crowd them out."""
    found, own = map(Signature, mail.fields(b"dkim-signature")[-_MAX_READ:]), registered_domain(author)
    return sorted(found, key=lambda signature: registered_domain(signature.domain) != own)[:MAX_SIGNATURES]


async def check_dkim(mail: SignedMail, signature: Signature) -> str:
    # RFC 6376 6.1.1, which dkimpy leaves out: one that does not cover From says nothing of the author.
    if not signature.is_usable(b"v a b bh d h s", is_arc=False) or b"from" not in signature.signed_names:
        return "permerror"
    result = await mail.verify(signature)
    return "policy" if result == "pass" and mail.has_rival_fields() else result
