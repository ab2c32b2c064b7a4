"""One database, by its parts."""

from __future__ import annotations

import logging
from functools import cached_property
from typing import TYPE_CHECKING

from spamd.store.database import Database
from spamd.store.feed import Feed
from spamd.store.migrate import REVISION, migrate, revision_of
from spamd.store.sqlite import Sqlite, path_in

if TYPE_CHECKING:
    from spamd.store.checkpoints import Checkpoints
    from spamd.store.history import History
    from spamd.store.leases import Leases
    from spamd.store.lessons import LessonLog
    from spamd.store.logins import LoginTable
    from spamd.store.people import People
    from spamd.store.remembered import RememberedMail

log = logging.getLogger(__name__)

IN_MEMORY = "sqlite://"


class Store:
    """Scoring needs only the feed. The other parts import SQLAlchemy, so each is made on first use."""

    def __init__(self, url: str) -> None:
        """Connects only when first used."""
        self.database = database_at(url)
        self.feed = Feed(self.database)

    @cached_property
    def lessons(self) -> LessonLog:
        from spamd.store.lessons import LessonLog

        return LessonLog(self.database)

    @cached_property
    def mail(self) -> RememberedMail:
        from spamd.store.remembered import RememberedMail

        return RememberedMail(self.database)

    @cached_property
    def people(self) -> People:
        from spamd.store.people import People

        return People(self.database)

    @cached_property
    def checkpoints(self) -> Checkpoints:
        from spamd.store.checkpoints import Checkpoints

        return Checkpoints(self.database)

    @cached_property
    def leases(self) -> Leases:
        from spamd.store.leases import Leases

        return Leases(self.database)

    @cached_property
    def history(self) -> History:
        from spamd.store.history import History

        return History(self.database)

    @cached_property
    def logins(self) -> LoginTable:
        from spamd.store.logins import LoginTable

        return LoginTable(self.database)

    def close(self) -> None:
        self.database.close()


def database_at(url: str) -> Database:
    if url.startswith("sqlite"):
        return Sqlite(path_in(url))
    from spamd.store.postgresql import Postgresql

    return Postgresql(url)


def open_store(url: str) -> Store:
    """Creates or migrates the database."""
    store = Store(url)
    migrate(store.database)
    return store


def open_store_to_read(url: str) -> Store:
    """Creates nothing: a database that is not there yet reads as an empty one."""
    store = Store(url)
    revision = None if store.database.is_missing() else revision_of(store.database)
    if revision is None:
        log.warning(
            "database %s does not exist yet; `spamd serve` or `spamd learn` creates it", store.database.name
        )
        return open_store(IN_MEMORY)
    if revision != REVISION:
        migrate(store.database)
    return store
