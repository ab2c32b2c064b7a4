"""The dashboard's one-time links and its sessions, by the digests of their secrets."""

import sqlalchemy as sa

from spamd.store.backends.database import Database
from spamd.store.schema import logins


class LoginTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_link(self, digest: str, now: float, until: float) -> None:
        with self._database.write() as connection:
            connection.execute(logins.delete().where(logins.c.until <= now))
            connection.execute(logins.insert().values(digest=digest, is_link=True, until=until))

    def exchange(self, link: str, session: str, now: float, until: float) -> bool:
        """Turns a link into a session. It is one statement, so of two who try at once only one succeeds."""
        change = logins.update().where(logins.c.digest == link, logins.c.is_link, logins.c.until > now)
        with self._database.write() as connection:
            return connection.execute(change.values(digest=session, is_link=False, until=until)).rowcount > 0

    def is_live(self, digest: str, is_link: bool, now: float) -> bool:
        query = sa.select(logins.c.until).where(logins.c.digest == digest, logins.c.is_link == is_link)
        with self._database.read() as connection:
            return (connection.scalar(query) or 0) > now

    def end(self, digest: str | None) -> int:
        """Ends one, or with None all."""
        with self._database.write() as connection:
            which = sa.true() if digest is None else logins.c.digest == digest
            return connection.execute(logins.delete().where(which)).rowcount
