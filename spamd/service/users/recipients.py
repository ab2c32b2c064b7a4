"""Whom a message reaches, and under which address."""

import re

import msgspec

from spamd.service.envelope import Envelope
from spamd.service.users.names import Users, normal
from spamd.service.users.secret_keys import KEY_IN_ADDRESS

_KEY = re.compile(KEY_IN_ADDRESS)
_SEARCHED_BYTES = 2000
# Only delivery writes above the MTA's own Received line. Dovecot's LMTP adds one more on top of that.
_ORIGINAL_TO = re.compile(rb"^x-original-to:[ \t]*+(\S++)", re.IGNORECASE | re.MULTILINE)
_END_OF_OURS = re.compile(rb"^\r?\n|^received:(?!(?:.|\n[ \t])*?\swith LMTP)", re.IGNORECASE | re.MULTILINE)


class Recipient(msgspec.Struct, frozen=True, gc=False):
    user: str = ""  # empty for anyone
    sent_to: str = ""  # the address that the sender gave, if it is not the user's name
    shared: str = ""  # the name of that address, if it is no mere spelling of the user's

    @property
    def names(self) -> list[str]:
        """The most personal first."""
        return [name for name in (self.user, self.sent_to, self.shared) if name]


ANYONE = Recipient()


def recipient(users: Users, user: str, sent_to: str) -> Recipient:
    if not sent_to or sent_to == user:
        return Recipient(user)
    sent_to = _KEY.sub("key", sent_to)  # it is stored, and a secret address must not be
    name = users.of(sent_to)
    return Recipient(user, sent_to, "" if name == user else name)


def recipients_of(users: Users, envelope: Envelope, raw: bytes) -> list[Recipient]:
    originals = envelope.originals or envelope.recipients
    if len(originals) == 1 and originals == envelope.recipients:
        originals = (_original_to(raw) or originals[0],)
    pairs = zip(envelope.recipients, originals, strict=True)
    return [recipient(users, users.of(address), normal(original)) for address, original in pairs]


def _original_to(raw: bytes) -> str:
    if raw.find(b"X-Original-To:", 0, _SEARCHED_BYTES) < 0:  # as Postfix spells it
        return ""
    end = _END_OF_OURS.search(raw, 0, _SEARCHED_BYTES)
    found = end and _ORIGINAL_TO.search(raw, 0, end.start())
    return found[1].decode(errors="replace") if found else ""
