"""Who may see the dashboard: whoever can run `spamd web-link`, and so can read the database anyway."""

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

    def log_in(self, key: str) -> str | None:
        """Uses up a link, and returns the secret of a new session."""
        if not self.is_link(key):  # so that a stranger's guesses take no write lock
            return None
        session, now = new_key(), self._clock.now()
        is_ours = self._logins.exchange(digest(key), digest(session), now, now + SESSION_SECONDS)
        return session if is_ours else None

    def is_session(self, session: str) -> bool:
        return session.isascii() and self._logins.is_live(digest(session), False, self._clock.now())

    def log_out(self, session: str) -> None:
        self._logins.end(digest(session))

    def revoke_all(self) -> int:
        return self._logins.end(None)
