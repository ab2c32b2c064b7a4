"""Connections and transactions, as both kinds of database offer them."""

import contextlib
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from spamd.failures import BadSettings, StoreUnavailable
from spamd.store.schema import log_head

LOCK_SECONDS = 10


class Database(ABC):
    """Every fault of the database leaves here as StoreUnavailable, without mail text or password."""

    name: str
    path: Path | None = None  # of SQLite's file
    is_sqlite: bool
    engine: sa.Engine

    @abstractmethod
    def read(self) -> AbstractContextManager[sa.Connection]:
        """One consistent snapshot, which blocks no writer."""

    @abstractmethod
    def write(self) -> AbstractContextManager[sa.Connection]:
        """Durable when the block ends, and undone if it raises."""

    def jot(self) -> AbstractContextManager[sa.Connection]:
        """A write that a power cut may undo, so that SQLite's lock is not held while the disk syncs."""
        return self.write()

    @abstractmethod
    def exclusive(self) -> AbstractContextManager[sa.Connection]:
        """A write beside which there is no other, on any node."""

    def is_missing(self) -> bool:
        """Whether SQLite's file is yet to be made."""
        return False

    def create_file(self) -> None:
        """Makes SQLite's file, if it is missing."""
        return

    def prepare(self) -> None:
        """Sets what SQLite keeps in the file, and cannot change in a transaction."""
        return

    def scrub(self) -> None:
        """Leaves nothing of deleted rows in SQLite's files, or raises."""
        return

    def settle(self) -> None:
        """Moves what SQLite's WAL holds into the main file."""
        return

    def has_table(self, name: str) -> bool:
        with self.read() as connection:
            return sa.inspect(connection).has_table(name)

    @abstractmethod
    def size(self) -> int:
        """Bytes on disk."""

    def close(self) -> None:
        """Call before a fork: a connection must not cross one. Later use connects again."""
        self.engine.dispose()

    def rows(self, query: sa.Executable, **parameters: object) -> Sequence[Any]:
        with self.read() as connection:
            return connection.execute(query, parameters).all()

    def upsert(
        self,
        table: sa.Table,
        change: Callable[[Any], dict[str, Any]],
        where: Callable[[Any], Any] = lambda new: None,
    ) -> sa.Insert:
        """An INSERT that changes the row with its key, if there is one. The callables get the new row."""
        insert = importlib.import_module(f"sqlalchemy.dialects.{self.engine.name}").insert(table)
        new = insert.excluded
        upsert: sa.Insert = insert.on_conflict_do_update(
            index_elements=list(table.primary_key), set_=change(new), where=where(new)
        )
        return upsert

    def verify(self) -> None:
        """Raises if pages are damaged or writes are refused. It changes nothing."""
        with self.write() as connection:
            connection.execute(log_head.update().where(log_head.c.id == 0).values(epoch=log_head.c.epoch))

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            raise self._unavailable(getattr(error, "orig", None) or error) from None

    def _unavailable(self, cause: object) -> StoreUnavailable:
        first_line = str(cause).partition("\n")[0]
        return StoreUnavailable(f"database {self.name}: {first_line}")


def bad_url() -> BadSettings:
    return BadSettings('"database" must be sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME')
