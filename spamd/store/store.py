"""One database, by its parts."""

import logging

from spamd.store.backends.database import Database
from spamd.store.backends.postgresql import Postgresql
from spamd.store.backends.sqlite import Sqlite, path_in
from spamd.store.history import History
from spamd.store.leases import Leases
from spamd.store.lists import ListTable
from spamd.store.log.checkpoints import Checkpoints
from spamd.store.log.feed import Feed
from spamd.store.log.lessons import LessonLog
from spamd.store.logins import LoginTable
from spamd.store.migrate import REVISION, migrate, revision_of
from spamd.store.remembered import RememberedMail
from spamd.store.roll import RollCall
from spamd.store.timeline import Timeline
from spamd.store.users.contacts import ContactTable
from spamd.store.users.people import People

log = logging.getLogger(__name__)

IN_MEMORY = "sqlite://"


class Store:
    def __init__(self, url: str) -> None:
        """Connects only when first used."""
        self.database = database = database_at(url)
        self.feed = Feed(database)
        self.lessons = LessonLog(database)
        self.checkpoints = Checkpoints(database)
        self.mail = RememberedMail(database)
        self.people = People(database)
        self.contacts = ContactTable(database)
        self.lists = ListTable(database)
        self.history = History(database)
        self.leases = Leases(database)
        self.timeline = Timeline(database)
        self.roll = RollCall(database)
        self.logins = LoginTable(database)

    def close(self) -> None:
        self.database.close()


def database_at(url: str) -> Database:
    return Sqlite(path_in(url)) if url.startswith("sqlite") else Postgresql(url)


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
