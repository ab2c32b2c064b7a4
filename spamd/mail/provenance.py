"""Who sent an outbound message, and what kind of message it is."""

import re
from dataclasses import dataclass

from spamd.mail.login import read_login
from spamd.mail.mime.fields import message_ids, name_and_address, read_fields
from spamd.mail.subjects import FORWARD_PREFIX
from spamd.mail.text.charsets import decode_header
from spamd.mail.text.visible import one_line

_REPORT_TYPE = re.compile(
    rb"multipart/report(?!.*feedback-report)|message/(?:delivery-status|disposition-notif)"
)
_MAILBOX = re.compile(rb'(?>(?:"[^"]*+"?|[^",]++)+)')  # a comma inside quotes ends none
_MAX_ADDRESSEES = 20
_AUTOMATIC_FIELDS = (b"x-autoreply", b"x-autorespond", b"x-failed-recipients")


@dataclass(frozen=True, slots=True)
class Provenance:
    login: str | None = None  # as our own MTA wrote it
    resent_from: str | None = None
    automatic: bool = False  # a bounce, an auto-reply or a read receipt
    is_forward: bool = False  # by its headers; a forward with none of the usual marks is not noticed
    in_reply_to: tuple[str, ...] = ()
    message_id: str = ""
    author: tuple[str, str] = ("", "")  # the display name and the address in From
    addressees: tuple[tuple[str, str], ...] = ()  # the same of To and Cc


def read_provenance(raw: bytes) -> Provenance:
    fields = read_fields(raw)
    resent_from = name_and_address(fields[b"resent-from"])[1] if b"resent-from" in fields else ""
    subject = decode_header(fields.get(b"subject", b"")[:300]).decode("utf-8", "ignore")
    written_to = b",".join(fields.get(name, b"")[:2000] for name in (b"to", b"cc"))
    return Provenance(
        login=read_login(raw),
        resent_from=resent_from or None,
        # The other fields of a redirect are those of the message that is passed on.
        automatic=not resent_from and _is_automatic(fields),
        is_forward=bool(resent_from or b"x-forwarded-message-id" in fields or FORWARD_PREFIX.match(subject)),
        in_reply_to=tuple(message_ids(fields.get(b"in-reply-to", b""))[:10]),
        message_id="".join(message_ids(fields.get(b"message-id", b""))[:1]),
        author=_named(fields.get(b"from", b"")),
        addressees=tuple(map(_named, _MAILBOX.findall(written_to)[:_MAX_ADDRESSEES])),
    )


def _named(mailbox: bytes) -> tuple[str, str]:
    name, address = name_and_address(mailbox)
    return one_line(name, 200, set()), address


def _is_automatic(fields: dict[bytes, bytes]) -> bool:
    submitted = fields.get(b"auto-submitted", b"no").lower()  # RFC 3834 5
    return (
        re.match(rb"no\b", submitted) is None
        or _REPORT_TYPE.match(fields.get(b"content-type", b"")[:1000].lower()) is not None
        or fields.get(b"precedence", b"").lower() == b"auto_reply"
        or any(name in fields for name in _AUTOMATIC_FIELDS)
        or name_and_address(fields.get(b"from", b""))[1].startswith("mailer-daemon@")
    )
