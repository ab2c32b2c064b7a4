"""Tells a user's mail store from a folder in it, by the layouts that mail servers use."""

import functools
import itertools
import os
import pwd
import re
from pathlib import Path
from typing import NamedTuple

from spamd.mailboxes.folder_names import ENDING, is_inbox
from spamd.mailboxes.stored import is_maildir

_STORES = ("Maildir", "maildir", ".maildir", "mail", "Mail")  # what a store is called within a home
_OF_A_STORE = ("subscriptions", "maildirsize", "dovecot.list.index.log", "courierimapsubscribed")
_SITES = ("home", "vmail", "vhosts", "var/mail", "spool/mail")
_QUARANTINES = ("spam", "junk", "quarantine")  # as in /var/mail/spam, where a filter puts what it catches
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+(?:[a-z]{2,}|xn--[a-z0-9-]+)")
_CREATED = re.compile(r"-\d{4}(?:\.\d\d){5}$")  # iRedMail adds the time to a user's name


class MailAccount(NamedTuple):
    login: str  # an address, where the path gives the domain
    is_certain: bool  # False if the directory may as well be called "export" or "backup"


class MailAccounts:
    """Looks at each directory once."""

    def __init__(self) -> None:
        self._names: dict[Path, list[str]] = {}
        self._sites: dict[Path, bool] = {}
        self._inboxes: dict[Path, bool] = {}
        self._accounts: dict[str, MailAccount | None] = {}

    def is_user(self, path: Path) -> bool:
        """Whether this directory or mbox is named for a user, so that "bulk" says nothing of its mail."""
        name, parent = path.name, path.parent
        if name.startswith((".", "INBOX.")) or name in _STORES or ENDING.search(name):
            return False
        if "@" in name or self._holds_store(path):
            return not is_maildir(str(parent))
        if name != name.lower() or self._has_inbox(parent):
            return False
        if _is_domain(parent):
            return True
        if name in _QUARANTINES:
            return False
        return _is_site(parent) or (is_maildir(str(path)) and self._holds_users(parent))

    def around(self, path: str) -> MailAccount | None:
        """Whose store this file lies in."""
        folder = os.path.dirname(path)
        if folder not in self._accounts:
            self._accounts[folder] = self._around(Path(os.path.abspath(path)))
        if account := self._accounts[folder]:
            return account
        if path.endswith(".eml") or not _may_hold_spools(os.path.abspath(folder)):
            return None
        spool = Path(os.path.abspath(path))
        return _account(spool) if self.is_user(spool) else None

    def _around(self, file: Path) -> MailAccount | None:
        """A home holds more than mail, such as a corpus that the admin has downloaded."""
        for within, home in itertools.pairwise((file, *file.parents)):
            if self.is_user(home):
                is_mail = (
                    within.name in (*_STORES, "mbox") or self._has_inbox(home) or _is_domain(home.parent)
                )
                return _account(home) if is_mail else None
        return None

    def _has_inbox(self, path: Path) -> bool:
        """Then what else it holds is a folder, and not a user."""
        if path not in self._inboxes:
            names = (os.path.splitext(name)[0] for name in self._names_in(path))
            self._inboxes[path] = is_maildir(str(path)) or any(x == "ham" or is_inbox([x]) for x in names)
        return self._inboxes[path]

    def _holds_store(self, path: Path) -> bool:
        names = self._names_in(path)
        if is_maildir(str(path)) and any(x in _OF_A_STORE for x in names):
            return True
        return any((x in _STORES or x.startswith(".")) and is_maildir(str(path / x)) for x in names)

    def _holds_users(self, path: Path) -> bool:
        if path not in self._sites:
            others = (path / name for name in self._names_in(path) if name not in _STORES)
            self._sites[path] = any(map(self._holds_store, others))
        return self._sites[path]

    def _names_in(self, path: Path) -> list[str]:
        if path not in self._names:
            try:
                self._names[path] = os.listdir(path)
            except OSError:  # a file, or a parent that we may only pass through
                return []
        return self._names[path]


@functools.lru_cache(64)
def _may_hold_spools(folder: str) -> bool:
    return _is_site(Path(folder)) or _is_domain(Path(folder))


def _is_site(path: Path) -> bool:
    return any(map(path.match, _SITES))


def _is_domain(path: Path) -> bool:
    """A login may have a dot too, but it stands in /home or under a domain."""
    is_login = path.parent.name == "home" or _DOMAIN.fullmatch(path.parent.name)
    return bool(_DOMAIN.fullmatch(path.name)) and not ENDING.search(path.name) and not is_login


def _account(home: Path) -> MailAccount:
    login = _CREATED.sub("", home.name)
    if "@" in login:
        return MailAccount(login, True)
    # Large sites spread their users over directories of a letter or two.
    above = next((x for x in home.parents if len(x.name) > 2), home.parent)
    if _is_domain(above):
        return MailAccount(f"{login}@{above.name}", True)
    try:
        is_home = Path(pwd.getpwnam(login).pw_dir) == home
    except (KeyError, ValueError):
        is_home = False
    return MailAccount(login, is_home or _is_site(above))
