"""SQLite: a file that only its owner can read, or a database in memory."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from spamd.failures import BadSettings
from spamd.store.database import LOCK_SECONDS, Database, Query, bad_url

if TYPE_CHECKING:
    import sqlalchemy as sa

_MAGIC = b"SQLite format 3\0"
_PAGE_BYTES = 16_384  # several excerpts fit, and each page costs system calls


def path_in(url: str) -> Path | None:
    """As SQLAlchemy reads a URL. Options are ignored, and with no path the database is in memory.

    >>> path_in("sqlite:////var/my%20mail.db?timeout=1"), path_in("sqlite:///here.db"), path_in("sqlite://")
    (PosixPath('/var/my mail.db'), PosixPath('here.db'), None)
    """
    parts = re.fullmatch(r"sqlite(?:\+pysqlite)?://(?:/([^?]*))?(?:\?.*)?", url)
    if parts is None:
        raise bad_url()
    return Path(unquote(parts[1])) if parts[1] else None


class Sqlite(Database):
    is_sqlite = True

    def __init__(self, path: Path | None) -> None:
        self.path, self.name = path, str(path or "sqlite://")
        # Never created by accident, and so never with the umask's permissions.
        self._uri = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
        self._inode: int | None = None
        self._engine: sa.Engine | None = None
        self._idle: list[sqlite3.Connection] = []  # for snapshots; the engine has a pool of its own
        self._in_memory = None if path else self._open()  # it lasts as long as its one connection

    def _open(self) -> sqlite3.Connection:
        # With no isolation level the driver starts no transactions itself, so ours cover DDL too.
        connection = sqlite3.connect(
            self._uri, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864")
        return connection

    @property
    def engine(self) -> sa.Engine:
        if self._engine is None:
            import sqlalchemy as sa

            self._engine = sa.create_engine(
                "sqlite://",
                creator=lambda: self._in_memory or self._open(),
                hide_parameters=True,
                poolclass=sa.QueuePool if self.path else sa.StaticPool,
            )
        return self._engine

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Query]:
        self._check_file()
        try:
            connection = self._borrow()
            connection.execute("BEGIN")
            try:
                yield lambda sql, parameters: connection.execute(sql, parameters).fetchall()
            finally:
                connection.rollback()
                self._idle.append(connection)
        except sqlite3.Error as error:
            raise self._unavailable(error) from None

    def _borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()  # one step, so no two threads get the same
        except IndexError:
            return self._in_memory or self._open()

    def read(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN")

    def write(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def jot(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN IMMEDIATE", "NORMAL")

    def alter(self) -> contextlib.AbstractContextManager[sa.Connection]:
        self._pragma(f"page_size={_PAGE_BYTES}")  # only a new file takes it
        self._pragma("journal_mode=WAL")
        return self.write()

    @contextlib.contextmanager
    def erase(self) -> Iterator[sa.Connection]:
        with self.write() as connection:
            connection.exec_driver_sql("PRAGMA secure_delete=ON")
            yield connection
        self.settle()

    @contextlib.contextmanager
    def _transaction(self, begin: str, synchronous: str = "FULL") -> Iterator[sa.Connection]:
        self._check_file()
        with self._connect() as connection:
            if connection.info.get("synchronous", "FULL") != synchronous:  # it stays with a pooled connection
                connection.exec_driver_sql(f"PRAGMA synchronous={synchronous}")
                connection.info["synchronous"] = synchronous
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def _pragma(self, pragma: str) -> None:
        self._check_file()
        with self._connect() as connection:
            connection.exec_driver_sql(f"PRAGMA {pragma}")

    def settle(self) -> None:
        self._pragma("wal_checkpoint(TRUNCATE)")

    def seal(self) -> None:
        """Leaves the database as one file, which can be read from a read-only place."""
        self.close()  # only a sole connection can change the mode
        self._pragma("journal_mode=DELETE")
        self.close()

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = :name", name=name))

    def size(self) -> int:
        return int(self.rows("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])

    def verify(self) -> None:
        if (result := self.rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self._unavailable(f"corrupt: {' '.join(result.split())}")
        super().verify()

    def close(self) -> None:
        if self.path is None:
            return
        while self._idle:
            self._idle.pop().close()
        if self._engine:
            self._engine.dispose()

    def is_missing(self) -> bool:
        try:
            if self.path:
                _peek(self.path)
        except FileNotFoundError:
            return True
        except OSError as error:
            raise BadSettings(
                f"database {self.path}: {error.strerror}. Name a file that this user owns, or run as root"
            ) from None
        return False

    def create_file(self) -> None:
        """It holds mail text, so only its owner can read it. SQLite gives its side files the same mode."""
        if self.path is None or not self.is_missing():
            return
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
            if os.geteuid() == 0:  # `sudo spamd import` must not lock the daemon out
                folder = self.path.parent.stat()
                os.chown(self.path, folder.st_uid, folder.st_gid)
        except OSError as error:
            raise BadSettings(
                f"cannot create the database {self.path}: {error.strerror}. "
                'Run as a user who may write there, or change "database"'
            ) from None

    def _check_file(self) -> None:
        """From its cache and its WAL, SQLite would go on acknowledging writes to a ruined or deleted file."""
        if self.path is None:
            return
        try:
            inode, first_bytes = _peek(self.path)
        except OSError as error:
            raise self._unavailable(error.strerror) from None
        self._inode = self._inode or inode
        if inode != self._inode:
            raise self._unavailable("the file was replaced. Reload the daemon")
        if first_bytes not in (b"", _MAGIC):
            raise self._unavailable("corrupt, or not a SQLite file. Restore a backup")


def _peek(path: Path) -> tuple[int, bytes]:
    inode = path.stat().st_ino
    return inode, os.pread(_descriptor(path, inode), len(_MAGIC), 0)


@functools.cache
def _descriptor(path: Path, inode: int) -> int:
    """Never closed: closing any descriptor of a file drops the process's POSIX locks on it."""
    return os.open(path, os.O_RDONLY)
