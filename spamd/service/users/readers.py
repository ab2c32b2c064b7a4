"""Who reads the mail of a shared address."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from spamd.config.postfix_tools import is_installed
from spamd.config.settings import Settings
from spamd.failures import Failure
from spamd.service.users.names import Users, domain_of, normal
from spamd.service.users.postfix_aliases import PostfixAliases

log = logging.getLogger(__name__)

FRESH_SECONDS = 60.0  # for which Postfix's answer is believed
_LISTED_A_SECOND = 1000  # recipients. A site with more has them listed that much less often


class Readers:
    """Only the settings and the MTA's own tables make someone a reader; nothing in a message does."""

    def __init__(self, settings: Settings, users: Users, recipients: Callable[[], Collection[str]]) -> None:
        """`recipients` gives everyone who has remembered mail."""
        self._users, self._recipients = users, recipients
        self._listed = {
            users.of(address): self._named(address, names)
            for address, names in settings.aliases.items()
            if not isinstance(names, str)
        }
        folder = Path(settings.postfix_config) if settings.postfix_config else None
        self._folder = folder if folder and (folder / "main.cf").is_file() and is_installed() else None
        self._lock = threading.Lock()
        self._asked: dict[str, set[str]] = {}
        self._asked_at = 0.0
        self._by_reader: dict[str, set[str]] = {}
        self._by_reader_until = float("-inf")

    def shared_with(self, user: str) -> list[str]:
        """The other addresses whose mail this user gets. It may block."""
        if time.monotonic() >= self._by_reader_until:
            recipients, by_reader = self._recipients() if self._folder else (), defaultdict(set)
            asked = ((x, self._named(x, ends)) for x, ends in self._by_postfix(recipients).items())
            for address, readers in (*self._listed.items(), *asked):
                for reader in readers - {address}:
                    by_reader[reader].add(address)
            self._by_reader = by_reader
            self._by_reader_until = time.monotonic() + min(len(recipients) // _LISTED_A_SECOND, FRESH_SECONDS)
        return sorted(self._by_reader.get(user, ()))

    def expansions(self, pairs: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """The pairs of an address and a recipient in which the one leads to the other. It may block."""
        names = {pair: (self._users.of(pair[0]), self._users.of(pair[1])) for pair in pairs}
        found = {pair for pair, (x, user) in names.items() if user == x or user in self._listed.get(x, ())}
        rest = {pair: (names[pair][0], normal(pair[1])) for pair in names if pair not in found}
        ends = self._by_postfix({x for pair in rest.values() for x in pair})
        return found | {
            pair for pair, (x, to) in rest.items() if set() < ends.get(to, set()) <= ends.get(x, set())
        }

    def _by_postfix(self, addresses: Collection[str]) -> dict[str, set[str]]:
        """The mailboxes of these addresses, and of those that were asked for lately."""
        if self._folder is None or not addresses:
            return {}
        with self._lock:
            if time.monotonic() - self._asked_at > FRESH_SECONDS:
                self._asked, self._asked_at = {}, time.monotonic()
            if new := [x for x in addresses if "@" in x and x not in self._asked]:
                try:
                    mailboxes = PostfixAliases(self._folder).mailboxes(new)
                except (Failure, OSError, UnicodeError) as error:
                    log.warning(
                        "cannot read Postfix's aliases, so list shared addresses in aliases: %s", error
                    )
                    mailboxes = {}
                self._asked = self._asked | {x: mailboxes.get(x, set()) for x in new}
            return self._asked

    def _named(self, address: str, names: Collection[str]) -> set[str]:
        """A name without a domain is the login of that name in the address's domain."""
        return {self._users.of_login(name, domain_of(normal(address))) for name in names}
