"""Connections and transactions, as both kinds of database offer them.

Importing SQLAlchemy takes as long as scoring a thousand messages. So `snapshot` works without it, and
the modules that `check` imports name it only for its types or inside a function.
"""

from __future__ import annotations

import contextlib
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spamd.failures import BadSettings, StoreUnavailable

if TYPE_CHECKING:
    import sqlalchemy as sa

LOCK_SECONDS = 10

# Runs plain SQL, with parameters written as :name, and returns all rows.
Query = Callable[[str, Mapping[str, object]], Sequence[Any]]


class Database(ABC):
    """Every fault of the database leaves here as StoreUnavailable, without mail text or password."""

    name: str
    path: Path | None = None  # of SQLite's file
    is_sqlite: bool

    @property
    @abstractmethod
    def engine(self) -> sa.Engine: ...

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Query]:
        """As `read`, for plain SQL."""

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
    def alter(self) -> AbstractContextManager[sa.Connection]:
        """A write that only one process of all nodes is in at a time."""

    def erase(self) -> AbstractContextManager[sa.Connection]:
        """A write whose deleted rows SQLite also overwrites in its files."""
        return self.write()

    def is_missing(self) -> bool:
        """Whether SQLite's file is yet to be made."""
        return False

    def create_file(self) -> None:
        """Makes SQLite's file, if it is missing."""
        return

    def settle(self) -> None:
        """Moves what SQLite's WAL holds into the main file."""
        return

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def size(self) -> int:
        """Bytes on disk."""

    @abstractmethod
    def close(self) -> None:
        """Call before a fork: a connection must not cross one. Later use connects again."""

    def rows(self, sql: str, **parameters: object) -> Sequence[Any]:
        with self.snapshot() as query:
            return query(sql, parameters)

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
            connection.exec_driver_sql("UPDATE log_head SET epoch = epoch WHERE id = 0")

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        from sqlalchemy.exc import SQLAlchemyError

        try:
            with self.engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            raise self._unavailable(getattr(error, "orig", None) or error) from None

    def _unavailable(self, cause: object) -> StoreUnavailable:
        first_line = str(cause).partition("\n")[0]
        return StoreUnavailable(f"database {self.name}: {first_line}")


def bad_url() -> BadSettings:
    return BadSettings('"database" must be sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME')
