"""Which header fields an excerpt keeps: those that the message had in transit, within a budget."""

import functools
import re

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
    rb"|content-(?:type|transfer-encoding)|list-(?:id|unsubscribe)|x-mailer|user-agent|x-priority)$"
)
_FIELD_NAME = re.compile(rb"[!-9;-~]{1,80}$")
_SIGNING_DOMAIN = re.compile(rb"[:; ]d=[^;]{0,100}")
# A hop inside the site: it names no client, hands over by LMTP, or comes from a private address.
# The address must stand in the comment, because the client chooses the name in front of it.
_INSIDE_HOP = re.compile(
    rb"[^:]++: *+(?:by |\(|from \S++ ++\(?(?:[^\s()\[]++ )?\[(?:IPv6:)?(?:::ffff:)?"
    rb"(?:127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1\]|f[cd]\w\w:)"
    rb"|from \S++ (?:by |\(localhost)|.{0,300}? with (?:UTF8)?LMTP)"
)

# Kinds of field, in the order in which they get their share of the budget.
_TELLING, _RECEIVED, _SIGNATURE, _OTHER, _OPAQUE, _DROPPED = range(6)


@functools.lru_cache(2048)
def _classify(name: bytes) -> tuple[bytes, int]:
    name = name.lower().rstrip()
    if not _FIELD_NAME.match(name) or _ADDED_LATER.match(name):
        return name, _DROPPED
    if _TELLING_NAME.match(name):
        return name, _TELLING
    if _OPAQUE_NAME.match(name):
        return name, _OPAQUE
    return name, {b"received": _RECEIVED, b"dkim-signature": _SIGNATURE}.get(name, _OTHER)


def is_inside_hop(received: bytes) -> bool:
    """Whether a Received line is one that re-injection or local delivery would add."""
    return _INSIDE_HOP.match(received) is not None


class Headers:
    """The fields of a message, sorted out in one pass."""

    __slots__ = ("_kinds", "_lines", "_subject_at", "first")

    def __init__(self, lines: list[bytes]) -> None:
        first: dict[bytes, bytes] = {}
        kept: list[bytes] = []
        kinds: list[int] = []
        inside, subject_at = True, -1
        for line in lines:
            spelling, _, value = line.partition(b":")
            name, kind = _classify(spelling[:90])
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
            elif kind == _OTHER:
                first.setdefault(name, value.strip())
            elif kind == _SIGNATURE:
                line = spelling + b": " + b"".join(_SIGNING_DOMAIN.findall(line, 0, 2000)[:1])[1:]
            elif name in first:
                continue
            else:
                first[name], line = b"", spelling + b":"
            kept.append(line[:MAX_LINE_BYTES])
            kinds.append(kind)
        self.first = first  # the first value of each kept field, by its name in lower case
        self._lines, self._kinds, self._subject_at = kept, kinds, subject_at

    def block(self, subject: bytes) -> bytes:
        """The kept lines in their order. The Subject is the decoded one, which tagging does not change."""
        lines, kinds, at = self._lines, self._kinds, self._subject_at
        if subject and at >= 0:
            lines = [*lines[:at], b"Subject: " + subject[:MAX_LINE_BYTES], *lines[at:]]
            kinds = [*kinds[:at], _TELLING, *kinds[at:]]
        block = b"\n".join(lines)
        if len(block) >= MAX_BYTES:
            block = b"\n".join(_within_budget(lines, kinds))
        return block + b"\n" if block else b""


def _within_budget(lines: list[bytes], kinds: list[int]) -> list[bytes]:
    room, chosen = MAX_BYTES, []
    for index in sorted(range(len(lines)), key=kinds.__getitem__):
        size = len(lines[index]) + 1
        # A long trace leaves some room for the fields that come after it.
        if size <= (room - 500 if kinds[index] == _RECEIVED else room):
            room -= size
            chosen.append(index)
    return [lines[index] for index in sorted(chosen)]
