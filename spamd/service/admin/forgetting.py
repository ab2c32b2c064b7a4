"""Forgets a user."""

import time

from spamd.config.settings import Settings
from spamd.mail.excerpt import Excerpt
from spamd.service.scan.journal import WRITTEN_SECONDS
from spamd.service.users.names import Users, addresses_in
from spamd.store.erasure import Erased, erase_user
from spamd.store.store import Store


def forget(settings: Settings, store: Store, user: str) -> Erased:
    """What the admin taught has no envelope, so it counts as the user's if its headers address them."""
    users = Users(settings.aliases)

    def is_theirs(excerpt: Excerpt) -> bool:
        return user in map(users.of, addresses_in(excerpt, "to", "cc", "bcc", "received"))

    time.sleep(WRITTEN_SECONDS)  # for mail that a running daemon has yet to write
    return erase_user(store, user, is_theirs)
