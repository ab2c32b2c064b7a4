"""One database, by its parts."""

import logging

from spamd.store.checkpoints import Checkpoints
from spamd.store.database import Database
from spamd.store.history import History
from spamd.store.leases import Leases
from spamd.store.lessons import LessonLog
from spamd.store.logins import Logins
from spamd.store.migrate import migrate, revision_of
from spamd.store.people import People
from spamd.store.remembered import RememberedMail
from spamd.store.schema import REVISION

log = logging.getLogger(__name__)

IN_MEMORY = "sqlite://"


class Store:
    def __init__(self, url: str) -> None:
        """Connects only when first used."""
        self.database = Database(url)
        self.lessons = LessonLog(self.database)
        self.mail = RememberedMail(self.database)
        self.people = People(self.database)
        self.checkpoints = Checkpoints(self.database)
        self.leases = Leases(self.database)
        self.history = History(self.database)
        self.logins = Logins(self.database)

    def close(self) -> None:
        self.database.close()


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
