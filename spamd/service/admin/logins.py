"""Who may see the dashboard: whoever can run `spamd web-link`, and so can read the database anyway."""

import hmac

from spamd.service.clock import Clock
from spamd.service.users.secret_keys import digest, new_key
from spamd.store.store import Store

LINK_SECONDS = 15 * 60
SESSION_SECONDS = 12 * 3600


class Logins:
    """Only digests are stored, so a backup lets nobody in."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._logins, self._clock = store.logins, clock

    def new_link(self) -> str:
        key, now = new_key(), self._clock.now()
        self._logins.add_link(digest(key), now, now + LINK_SECONDS)
        return key

    def is_link(self, key: str) -> bool:
        return key.isascii() and self._logins.is_live(digest(key), True, self._clock.now())

    def log_in(self, key: str, visit: str) -> str | None:
        """Uses up a link, and returns the secret of its session.

        `visit` is a secret of the page that offered the link. The same pair gives the same session, so a
        browser that dropped the first answer gets in by the second. The link alone is worth nothing by then.
        """
        session = hmac.digest(key.encode(), (visit or new_key()).encode(), "sha256").hex()
        if self.is_link(key):  # so that a stranger's guesses take no write lock
            now = self._clock.now()
            self._logins.exchange(digest(key), digest(session), now, now + SESSION_SECONDS)
        return session if self.is_session(session) else None

    def is_session(self, session: str) -> bool:
        return session.isascii() and self._logins.is_live(digest(session), False, self._clock.now())

    def log_out(self, session: str) -> None:
        self._logins.end(digest(session))

    def revoke_all(self) -> int:
        return self._logins.end(None)
