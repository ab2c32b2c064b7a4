"""The folders under a mail root, each with the label that its name or its messages' marks give it."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from spamd.failures import BadInput
from spamd.mailboxes.accounts import MailAccounts
from spamd.mailboxes.folder_names import Role, from_imap_name, is_inbox, levels_of, role_of, sorting_label
from spamd.mailboxes.passed_over import PassedOver
from spamd.mailboxes.stored import (
    OF_A_MAILDIR,
    Stored,
    entries_to_read,
    in_file,
    in_maildir,
    in_named_file,
    is_maildir,
    unreadable,
)

_NOTES: dict[Role, str] = {"spam": "flagged junk", "ham": "flagged not junk"}


@dataclass(frozen=True, slots=True)
class Folder:
    name: str
    label: str | None  # "ham", "spam", or None for one that is skipped
    messages: list[Stored]
    is_inbox: bool = False  # mail lies here by nobody's choice


@dataclass(frozen=True, slots=True)
class _Place:
    path: str
    levels: list[str]  # the folder's name, from the top of its user's store down
    trail: list[str]  # the same, from the top of the file system
    chosen: Role | None = None  # by the admin
    passed_down: Role | None = None  # to its subfolders


def find_folders(
    paths: Iterable[str | os.PathLike[str]],
    passed: PassedOver | None = None,
    choices: Mapping[str, Role] | None = None,
    special_uses: Mapping[str, str] | None = None,
) -> list[Folder]:
    """Messages whose marks contradict their folder are listed as a folder of their own.

    `choices` are by pattern, and outrank all else. One that fits no folder is refused.
    """
    walk = _Walk(passed or PassedOver(), choices or {}, special_uses or {})
    folders = [folder for path in paths for folder in walk.named(os.fspath(path))]
    for pattern in walk.unused:
        raise BadInput(f'no folder is called "{pattern}". `spamd import --dry-run` lists their names')
    return folders


def without_other_labels(messages: Sequence[Stored], is_junk: bool, passed: PassedOver) -> list[Stored]:
    """A Takeout file may be a whole account. If it is, only its spam or only its ham can be meant."""
    wanted, kept = "spam" if is_junk else "ham", []
    for _, of_one_file in itertools.groupby(messages, lambda message: message.path):
        group = list(of_one_file)
        roles = [role_of([sorting_label(x.marks.gmail_labels or ())]) for x in group]
        is_mixed = _is_takeout(group) and len(set(roles)) > 1
        for message, role in zip(group, roles, strict=True):
            if is_mixed and role != wanted:
                passed.add(message.name, f"not {wanted} by its Gmail labels")
            else:
                kept.append(message)
    return kept


def _is_takeout(messages: Sequence[Stored]) -> bool:
    """Gmail labels every message that it exports. On only a few, the field is their senders' own."""
    return 2 * sum(x.marks.gmail_labels is not None for x in messages) > len(messages)


class _Walk:
    def __init__(self, passed: PassedOver, choices: Mapping[str, Role], usual: Mapping[str, str]) -> None:
        self._passed, self._choices, self._usual_names = passed, choices, usual
        self._accounts = MailAccounts()
        self.unused = list(choices)

    def named(self, path: str) -> Iterator[Folder]:
        """Of a path that was asked for, only its own name counts: it may lie under /srv/spam."""
        whole = Path(os.path.abspath(path))
        whole = whole.parent if whole.name in OF_A_MAILDIR[:2] else whole
        place = self._enter(_Place("", [], _trail(str(whole.parent))), path, whole)
        try:
            if os.path.isdir(path):
                yield from self._in_directory(place)
            else:
                yield from self._sorted_out(place, in_named_file(path, self._passed))
        except OSError as error:
            raise unreadable(error, path) from error

    def _enter(self, above: _Place, path: str, whole: Path) -> _Place:
        names = levels_of(whole.name)
        is_top = whole.name == "Maildir" or self._accounts.is_user(whole)
        levels = (
            ["INBOX"] if is_top else above.levels + [self._usual_names.get(x.casefold(), x) for x in names]
        )
        # "--ham sales" includes that user's own folders, but not their Junk or Trash.
        inherits = above.passed_down == "skipped" or role_of(levels) == role_of(above.levels)
        chosen = self._choice(above.trail, names) or (above.passed_down if inherits else None)
        of_inbox = self._choice(above.trail + names, ["INBOX"]) if is_top else None
        return _Place(path, levels, above.trail + names, of_inbox or chosen, chosen)

    def _choice(self, above: list[str], names: list[str]) -> Role | None:
        """That of the last pattern to fit the deepest of these `names`, alone or with those above it."""
        chosen = None
        for depth in range(1, len(names) + 1):
            for pattern, role in self._choices.items():
                if _ends_with(above + names[:depth], _trail(pattern)):
                    chosen, self.unused = role, [x for x in self.unused if x != pattern]
        return chosen

    def _in_directory(self, place: _Place) -> Iterator[Folder]:
        own = in_maildir(place.path, self._passed) if is_maildir(place.path) else []
        below: list[Folder] = []
        for entry in entries_to_read(place.path, self._passed):
            messages = [] if entry.is_dir() else in_file(entry.path, self._passed)
            if messages and not messages[0].span:
                own += messages
            else:
                inner = self._enter(place, entry.path, Path(os.path.abspath(entry.path)))
                below += self._in_directory(inner) if entry.is_dir() else self._sorted_out(inner, messages)
        yield from self._sorted_out(place, own)
        yield from below

    def _sorted_out(self, place: _Place, messages: list[Stored]) -> Iterator[Folder]:
        role = place.chosen or role_of(place.levels)
        by_label = _is_takeout(messages) and (role == "ham" or "all mail" in place.levels[-1].lower())
        inbox = not place.chosen and is_inbox(place.levels)
        groups: dict[tuple[str, Role, bool], list[Stored]] = defaultdict(list, {("", role, inbox): []})
        for message in messages:
            marks = message.marks
            if marks.is_discarded and (by_label or role != "skipped"):
                key: tuple[str, Role, bool] = ("deleted or draft", "skipped", False)
            elif by_label and place.chosen != "skipped":
                key = self._by_labels(place, marks.gmail_labels or ())
            elif role != "skipped" and not place.chosen and marks.keyword and marks.keyword != role:
                key = (_NOTES[marks.keyword], marks.keyword, False)
            else:
                key = ("", role, inbox)
            groups[key].append(message)
        for (note, given, waiting), group in groups.items():
            if group:
                name = from_imap_name(place.path) + (f" ({note})" if note else "")
                yield Folder(name, None if given == "skipped" else given, group, waiting)

    def _by_labels(self, place: _Place, labels: Sequence[str]) -> tuple[str, Role, bool]:
        choices = [(x, role) for x in labels if (role := self._choice(place.trail, x.split("/")))]
        if choices:
            return *choices[0], False
        label = sorting_label(labels)
        return label, role_of([label]), is_inbox([label])


def _trail(path: str) -> list[str]:
    return [level for name in path.split("/") if name.strip(".") for level in levels_of(name)]


def _ends_with(trail: list[str], patterns: list[str]) -> bool:
    pairs = ((x.casefold(), y.casefold()) for x, y in zip(reversed(trail), reversed(patterns), strict=False))
    return 0 < len(patterns) <= len(trail) and all(x == y or fnmatchcase(x, y) for x, y in pairs)
