"""The folders under a mail root, each with the label that its name or its messages' flags give it."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spamd.failures import BadInput
from spamd.mail.mime.fields import read_fields
from spamd.mailboxes.folder_names import Role, from_imap_name, role_of
from spamd.mailboxes.stored import (
    Stored,
    entries_of,
    find_messages,
    in_file,
    in_maildir,
    is_bookkeeping,
    is_maildir,
    unreadable,
)

_HEADER_BYTES = 1 << 14
_KEYWORDS: dict[str, Role] = {"junk": "spam", "notjunk": "ham", "nonjunk": "ham"}
_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")
_ENDING = re.compile(r"(?i)\.(?:mbox|mbx|sbd)$")
_OF_A_MAILDIR = ("cur", "new", "tmp")
_NOTES: dict[Role, str] = {"spam": "flagged junk", "ham": "flagged not junk", "skipped": "deleted or draft"}


@dataclass(frozen=True, slots=True)
class Folder:
    name: str
    label: str | None  # "ham", "spam", or None for one that is skipped
    messages: list[Stored]


def find_folders(paths: Iterable[str | os.PathLike[str]]) -> list[Folder]:
    """Messages whose flags contradict their folder are listed as a folder of their own."""
    folders: list[Folder] = []
    for path in [os.fspath(each) for each in paths]:
        try:
            if os.path.isdir(path):
                folders += _in_directory(path, _own_levels(path))
            else:
                folders += _sorted_out(path, _own_levels(path), find_messages([path]))
        except OSError as error:
            raise unreadable(error, path) from error
    return folders


def _own_levels(path: str) -> list[str]:
    """Of a path that was asked for, only its own name counts: it may lie under /srv/spam."""
    whole = Path(os.path.abspath(path))
    whole = whole.parent if whole.name in _OF_A_MAILDIR[:2] else whole
    return _levels(whole.name)


def _levels(name: str) -> list[str]:
    """Maildir++ joins the levels of a name with dots, and some programs add an ending."""
    name = _ENDING.sub("", from_imap_name(name))
    return name.split(".") if name.upper().startswith((".", "INBOX.")) else [name]


def _in_directory(path: str, levels: list[str]) -> Iterator[Folder]:
    entries = entries_of(path)
    if any(entry.name in ("dbox-Mails", "dovecot.map.index.log") for entry in entries):
        raise BadInput(
            f"{path} is in Dovecot's dbox format: copy it to a Maildir with `doveadm backup` first"
        )
    loose: list[Stored] = []
    is_one = is_maildir(path)
    if is_one:
        yield from _sorted_out(path, levels, in_maildir(path), _keyword_letters(path))
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if not (is_one and entry.name in _OF_A_MAILDIR) and _may_hold_mail(entry):
                # Above one called "Maildir" is the name of its user, which may be "notes" or "spam".
                above = [] if entry.name == "Maildir" else levels
                yield from _in_directory(entry.path, above + _levels(entry.name))
        elif entry.is_file() and not is_one and not is_bookkeeping(entry.name):
            messages = in_file(entry.path)
            if messages and messages[0].span:
                yield from _sorted_out(entry.path, levels + _levels(entry.name), messages)
            else:
                loose += filter(_is_mail, messages)
    yield from _sorted_out(path, levels, loose)


def _may_hold_mail(entry: os.DirEntry[str]) -> bool:
    """Of the hidden folders in a home, only Maildirs are mail."""
    return not entry.name.startswith(".") or is_maildir(entry.path)


def _is_mail(message: Stored) -> bool:
    fields = read_fields(message.read(_HEADER_BYTES))
    return b"from" in fields or b"received" in fields


def _keyword_letters(maildir: str) -> dict[str, str]:
    """Dovecot writes keyword number 0 as the flag "a", and so on."""
    path = Path(maildir, "dovecot-keywords")
    lines = path.read_text(errors="replace").splitlines() if path.is_file() else []
    pairs = (line.partition(" ") for line in lines)
    return {
        chr(ord("a") + int(number)): name
        for number, _, name in pairs
        if number.isdecimal() and int(number) < 26
    }


def _sorted_out(
    path: str, levels: list[str], messages: list[Stored], letters: dict[str, str] | None = None
) -> Iterator[Folder]:
    role = role_of(levels)
    groups: dict[Role, list[Stored]] = {role: []}
    for message in messages:
        groups.setdefault(role if role == "skipped" else _flagged(message, letters) or role, []).append(
            message
        )
    for given, group in groups.items():
        if group:
            name = from_imap_name(path) + ("" if given == role else f" ({_NOTES[given]})")
            yield Folder(name, None if given == "skipped" else given, group)


def _flagged(message: Stored, letters: dict[str, str] | None) -> Role | None:
    """A Maildir has flags in its file names, and an mbox in header fields."""
    if letters is not None:
        flags = "".join(_FLAGS.findall(message.path))
        keywords = [letters.get(flag, "") for flag in flags]
    elif message.span:
        fields = read_fields(message.read(_HEADER_BYTES))
        flags = fields.get(b"x-status", b"").decode("ascii", "replace")
        keywords = fields.get(b"x-keywords", b"").decode("ascii", "replace").replace(",", " ").split()
    else:
        return None
    if "T" in flags or "D" in flags:
        return "skipped"
    roles = {role for keyword in keywords if (role := _KEYWORDS.get(keyword.lower().lstrip("$")))}
    return roles.pop() if len(roles) == 1 else None
