"""Forgets a user."""

import re
import time

from spamd.config.settings import Settings
from spamd.mail.excerpt import Excerpt
from spamd.service.journal import FLUSH_SECONDS
from spamd.service.users import Users
from spamd.store.erasure import Erased, erase_user
from spamd.store.store import Store

_RECIPIENTS = re.compile(rb"^(?:to|cc|bcc):.*|\bfor <[^>\n]*>", re.IGNORECASE | re.MULTILINE)


def forget(settings: Settings, store: Store, user: str) -> Erased:
    """What the admin taught has no envelope, so it counts as the user's if its headers address them."""
    users = Users(settings.aliases)

    def is_theirs(excerpt: Excerpt) -> bool:
        lines = b" ".join(_RECIPIENTS.findall(excerpt.headers)).decode(errors="replace")
        return any(users.of(word) == user for word in re.split(r"[\s,;:<>()]+", lines) if "@" in word)

    time.sleep(2 * FLUSH_SECONDS)  # for mail that a running daemon has yet to write
    return erase_user(store, user, is_theirs)
