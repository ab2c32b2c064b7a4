"""Whether a message is as the last forwarder sealed it, under an unbroken chain of seals (RFC 8617 5.2)."""

import re

from spamd.senders.signed_mail import Signature, SignedMail

MAX_SETS = 5  # a longer chain is not checked

_SET = (b"arc-authentication-results", b"arc-message-signature", b"arc-seal")  # in the order of sealing
_INSTANCE = re.compile(rb"(?:^|;)\s*+i\s*+=\s*+(\d{1,2})\s*+(?:;|$)")


def is_sealed(mail: SignedMail) -> bool:
    return 0 < len(mail.fields(b"arc-seal")) <= MAX_SETS


async def check_arc(mail: SignedMail) -> str:
    """ "fail", or "pass" and the domain of the last seal."""
    count, columns = len(mail.fields(b"arc-seal")), []
    for name in _SET:
        fields = mail.fields(name)
        numbered = {int(found[1]): x for x in fields if (found := _INSTANCE.search(x.value))}
        if len(fields) != count or sorted(numbered) != list(range(1, count + 1)):
            return "fail"
        columns.append([numbered[instance] for instance in sorted(numbered)])
    chain = [field for row in zip(*columns, strict=True) for field in row]
    newest, seals = Signature(chain[-2]), list(map(Signature, columns[-1]))
    if [seal.tags.get(b"cv") for seal in seals] != [b"none"] + [b"pass"] * (count - 1):
        return "fail"
    newest.tags.setdefault(b"c", b"relaxed/relaxed")
    if not newest.is_usable(b"a b bh d h s", is_arc=True) or await mail.verify(newest) != "pass":
        return "fail"
    for instance, seal in enumerate(seals, 1):
        seal.tags[b"c"] = b"relaxed/relaxed"
        if seal.signed_names or not seal.is_usable(b"a b d s", is_arc=True):
            return "fail"
        if await mail.verify(seal, chain[: len(_SET) * instance - 1]) != "pass":
            return "fail"
    return f"pass {seals[-1].domain}"
