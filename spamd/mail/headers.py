"""Which header fields an excerpt keeps: those that the message had in transit, within a budget."""

import functools
import re

from spamd.mail.text.charsets import decode_header

MAX_BYTES = 3000
MAX_LINE_BYTES = 300

_ADDED_LATER = re.compile(
    # By delivery, a mailbox or a mail reader.
    rb"(?:x-)?(?:return-path|delivered-to|original-to|envelope-(?:to|from)|delivery-date|status|keywords)$"
    rb"|(?:content-length|lines|x-uidl?|x-imap(?:base)?|x-label|x-account-key|x-gm-thrid|x-gmail-labels)$"
    rb"|x-(?:mozilla-|evolution|sieve|fetchmail|getmail|kmail-|mime-autoconverted)"
    # By a redirect.
    rb"|resent-"
    # By us or by another filter.
    rb"|(?:arc-|x-original-)?authentication-results|received-spf|(?:dkim|dmarc)-filter"
    rb"|x-.*(?:spam(?!-?mer)|virus|scanne[dr]|bogosity|crm114|amavis|razor|pyzor|barracuda|proofpoint|greylist)"
    rb"|x-(?:dcc-|forefront|ms-exchange-organization-|quarantine-id|sa-exim|scan-signature)"
)
_OPAQUE_NAME = re.compile(
    rb"arc-|domainkey-sig|autocrypt|(?:x-)?face$|thread-index"
    rb"|x-(?:ms-(?:exchange|office365|traffic|public)|microsoft|google|gm-|received|ymail|sg-|sonic|ironport)"
)
_TELLING_NAME = re.compile(
    rb"(?:from|to|cc|subject|date|reply-to|sender|message-id|in-reply-to|references|mime-version|precedence"
    rb"|content-(?:type|transfer-encoding|disposition)|list-(?:id|unsubscribe)|x-mailer|user-agent|x-priority)$"
)
_FIELD_NAME = re.compile(rb"[!-9;-~]{1,80}$")
_SIGNING_DOMAIN = re.compile(rb"d=(?<=[:; ]d=)[^;]{0,100}")
# A hop inside the site: it names no client, hands over by LMTP, or comes from a private address.
# The address must stand in the comment, because the client chooses the name in front of it.
_INSIDE_HOP = re.compile(
    rb"[^:]++: *+(?:by |\(|from \S++ ++\(?(?:[^\s()\[]++ )?\[(?:IPv6:)?(?:::ffff:)?"
    rb"(?:127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1\]|f[cd]\w\w:)"
    rb"|from \[(?:127\.0\.0\.1|::1)\] \((?:helo|port)="  # as Exim writes it
    rb"|from \S++ ++(?:by |\(localhost)|[^w]*+(?>(?:w(?!ith (?:UTF8)?LMTP)[^w]*+)*)w)"
)

# Kinds of field, in the order in which they get their share of the budget.
_TELLING, _RECEIVED, _SIGNATURE, _OTHER, _OPAQUE, _DROPPED = range(6)


@functools.lru_cache(4096)
def _name_and_kind(spelling: bytes) -> tuple[bytes, int]:
    name = spelling.lower().rstrip()
    return name, _kind_of(name)


def _kind_of(name: bytes) -> int:
    if not _FIELD_NAME.match(name) or _ADDED_LATER.match(name):
        return _DROPPED
    if _TELLING_NAME.match(name):
        return _TELLING
    if _OPAQUE_NAME.match(name):
        return _OPAQUE
    return {b"received": _RECEIVED, b"dkim-signature": _SIGNATURE}.get(name, _OTHER)


def decoded_line(line: bytes) -> str:
    """A kept line as a person reads it. It stays one line, whatever its encoded words hold.

    >>> decoded_line(b"From: =?utf-8?q?B=C3=BCro=0ATo:?= <a@example.org>")
    'From: Büro To: <a@example.org>'
    """
    return " ".join(decode_header(line).decode(errors="replace").split())


def is_inside_hop(received: bytes) -> bool:
    """Whether a Received line is one that re-injection or local delivery would add."""
    return _INSIDE_HOP.match(received, 0, 1000) is not None


class Headers:
    """The fields of a message, sorted out in one pass."""

    def __init__(self, lines: list[bytes]) -> None:
        first: dict[bytes, bytes] = {}
        kept: list[bytes] = []
        inside, subject_at = True, -1
        for line in lines:
            spelling, _, value = line.partition(b":")
            name, kind = _name_and_kind(spelling[:90])
            if kind == _TELLING:
                if name in first:
                    continue
                first[name] = value.strip()
                if name == b"subject":
                    subject_at = len(kept)
                    continue
            elif kind == _RECEIVED:
                if inside and is_inside_hop(line):
                    continue
                inside = False
            elif kind == _DROPPED:
                continue
            elif kind == _SIGNATURE:
                signer = _SIGNING_DOMAIN.search(line, 0, 2000)
                line = spelling + b": " + (signer[0] if signer else b"")
            elif kind == _OPAQUE:
                if name in first:
                    continue
                first[name], line = b"", spelling + b":"
            kept.append(line[:MAX_LINE_BYTES])
        self.first = first  # the first value of each telling field, by its name in lower case
        self._lines, self._subject_at = kept, subject_at

    def block(self, subject: bytes) -> bytes:
        """The kept lines in their order. The Subject is the decoded one, which tagging does not change."""
        lines = [*self._lines, b""]
        if subject:
            lines.insert(self._subject_at, b"Subject: " + subject[:MAX_LINE_BYTES])
        block = b"\n".join(lines)
        return block if len(block) <= MAX_BYTES else b"\n".join(_within_budget(lines[:-1])) + b"\n"


def _within_budget(lines: list[bytes]) -> list[bytes]:
    kinds = [_name_and_kind(line.partition(b":")[0][:90])[1] for line in lines]
    room, chosen = MAX_BYTES, []
    for index in sorted(range(len(lines)), key=lambda index: kinds[index]):
        size = len(lines[index]) + 1
        # A long trace leaves some room for the fields that come after it.
        if size <= (room - 500 if kinds[index] == _RECEIVED else room):
            room -= size
            chosen.append(index)
    return [lines[index] for index in sorted(chosen)]
