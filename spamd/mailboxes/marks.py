"""What a mail program has noted about a stored message: in a Maildir's file names, or an mbox's fields."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from spamd.mail.text.charsets import decode_header
from spamd.mailboxes.folder_names import Role, means_unread

_KEYWORDS: dict[str, Role] = {"junk": "spam", "notjunk": "ham", "nonjunk": "ham"}
_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")
# Thunderbird's nsMsgMessageFlags. The last is in X-Mozilla-Status2.
_READ, _EXPUNGED, _IMAP_DELETED = 0x1, 0x8, 0x200000


class Marks(NamedTuple):
    is_discarded: bool = False  # deleted, or a draft
    is_unopened: bool = False
    keyword: Role | None = None  # by $Junk or $NotJunk
    gmail_labels: tuple[str, ...] | None = None


def keyword_letters(maildir: str) -> dict[str, str]:
    """Dovecot writes keyword number 0 as the flag "a", and so on."""
    path = Path(maildir, "dovecot-keywords")
    lines = path.read_text(errors="replace").splitlines() if path.is_file() else []
    pairs = (line.partition(" ") for line in lines)
    return {
        chr(ord("a") + int(number)): name
        for number, _, name in pairs
        if number.isdecimal() and int(number) < 26
    }


def marks_in_name(name: str, letters: Mapping[str, str]) -> Marks:
    """By maildir(5): T is trashed, D a draft, S seen, R replied to and P passed on."""
    flags = set("".join(_FLAGS.findall(name)))
    keywords = (letters.get(flag, "") for flag in flags)
    return Marks(not flags.isdisjoint("TD"), flags.isdisjoint("SRP"), _keyword(keywords))


def marks_in_fields(fields: Mapping[bytes, bytes]) -> Marks:
    """Status has R for read. X-Status has D for deleted and T for a draft."""

    def text(name: bytes) -> str:
        return decode_header(fields.get(name, b"")[:4000]).decode(errors="replace")

    def bits(name: bytes) -> int:
        return int(digits, 16) if re.fullmatch("[0-9a-fA-F]+", digits := text(name)) else 0

    mozilla = bits(b"x-mozilla-status") | bits(b"x-mozilla-status2")
    is_discarded = bool(mozilla & (_EXPUNGED | _IMAP_DELETED) or set(text(b"x-status")) & set("DT"))
    keyword = _keyword(f"{text(b'x-keywords')} {text(b'x-mozilla-keys')}".replace(",", " ").split())
    if b"x-gmail-labels" not in fields:
        return Marks(is_discarded, not (mozilla & _READ or "R" in text(b"status")), keyword)
    line = " ".join(text(b"x-gmail-labels").split())
    labels = tuple(x.strip() for row in csv.reader([line], skipinitialspace=True) for x in row)
    return Marks(is_discarded, any(map(means_unread, labels)), keyword, labels)


def _keyword(keywords: Iterable[str]) -> Role | None:
    roles = {role for keyword in keywords if (role := _KEYWORDS.get(keyword.lower().lstrip("$")))}
    return roles.pop() if len(roles) == 1 else None
