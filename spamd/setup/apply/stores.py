"""Finds the folders in which the site keeps its mail."""

import contextlib
import glob
import re
from itertools import chain
from pathlib import Path

from spamd.failures import Failure
from spamd.setup.apply import dovecot
from spamd.setup.postconf import Postconf

_HOMES = "/home/*"
_TOO_WIDE = set(map(Path, ("/", "/home", "/srv", "/var", "/var/lib", "/var/spool")))
_USUAL = ("/var/vmail", "/srv/vmail", f"{_HOMES}/Maildir")


def find_stores(postfix: Postconf) -> list[Path]:
    patterns = [*_USUAL, postfix.main["virtual_mailbox_base"], postfix.main["mail_spool_directory"]]
    patterns += [f"{_HOMES}/{name}" for name in [postfix.main["home_mailbox"]] if name]
    with contextlib.suppress(Failure):
        patterns += patterns_of(dovecot.read_values("imap")) if dovecot.is_installed() else []
    found = {Path(x).resolve() for pattern in patterns for x in glob.glob(pattern) if x.startswith("/")}
    filled = {x for x in found if _has_content(x)}
    return sorted(x for x in filled if filled.isdisjoint(x.parents))


def _has_content(path: Path) -> bool:
    """Never so for /, /home and their like, which hold more than mail."""
    return path not in _TOO_WIDE and any(
        x.is_file() and x.stat().st_size for x in chain([path], path.rglob("*"))
    )


def patterns_of(values: dovecot.Values) -> list[str]:
    """A folder of virtual users is taken whole. Of a person's home, only the mail is.

    >>> patterns_of({"mail_location": "mbox:~/mail:INBOX=/var/mail/%u"})
    ['/home/*/mail', '/var/mail/']
    >>> patterns_of({"mail_home": "/srv/post/%{user | domain}/%{user}", "mail_path": "%{home}/Maildir"})
    ['/srv/post/']
    """
    places = re.findall(r"(?:^\w+:|:INBOX=)([^:]+)", values.get("mail_location", ""))
    places += [values[name] for name in ("mail_path", "mail_inbox_path") if values.get(name)]
    patterns = []
    for place in places:
        whole = re.sub(r"^(~|%h|%\{home\})", lambda _: values.get("mail_home", _HOMES), place)
        pattern = re.sub(r"%\{[^}]*\}|%[\d.]*[A-Z]*[a-z]", "*", whole)
        patterns.append(pattern if pattern.startswith(_HOMES) else pattern.partition("*")[0])
    return [x for x in patterns if x.startswith("/")]
