"""SQLite: a file that only its owner can read, or a database in memory."""

import contextlib
import functools
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from spamd.failures import BadSettings, StoreUnavailable
from spamd.store.backends.database import LOCK_SECONDS, Database, bad_url

OLDEST = (3, 26)  # that the tests have run on
_TABLES = sa.select(sa.table("sqlite_master", sa.column("name")))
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
        if sqlite3.sqlite_version_info < OLDEST:
            raise BadSettings(
                f"this Python has SQLite {sqlite3.sqlite_version}, and spamd needs {OLDEST[0]}.{OLDEST[1]} "
                'or later. Upgrade it, or set "database" to PostgreSQL'
            )
        self.path, self.name = path, str(path or "sqlite://")
        # Never created by accident, and so never with the umask's permissions.
        self._uri = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
        self._inode: int | None = None
        self._wal_inode: int | None = None
        pool = sa.QueuePool if path else sa.StaticPool  # one in memory lasts as long as its one connection
        self.engine = sa.create_engine("sqlite://", creator=self._open, hide_parameters=True, poolclass=pool)

    def _open(self) -> sqlite3.Connection:
        # With no isolation level the driver starts no transactions itself, so ours cover DDL too.
        connection = sqlite3.connect(
            self._uri, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.text_factory = lambda text: text.decode(errors="replace")  # or one bad byte fails a query
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864")
        self._wal_inode = _wal_inode(self.path) if self.path else None
        return connection

    def read(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN")

    def write(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def jot(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN IMMEDIATE", "NORMAL")

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        with self.write() as connection:
            connection.execute(_TABLES).all()  # until a query runs, an old SQLite's PRAGMA misses new tables
            yield connection

    def has_table(self, name: str) -> bool:
        return (name,) in self.rows(_TABLES)

    @contextlib.contextmanager
    def _transaction(self, begin: str, synchronous: str = "FULL") -> Iterator[sa.Connection]:
        with self._connect() as connection:
            if connection.info.get("synchronous", "FULL") != synchronous:  # it stays with a pooled connection
                connection.exec_driver_sql(f"PRAGMA synchronous={synchronous}")
                connection.info["synchronous"] = synchronous
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        self._check_file()
        try:
            with super()._connect() as connection:
                yield connection
        except StoreUnavailable:
            self.close()  # a connection that was opened on a read-only disk stays read-only
            raise

    def _run(self, command: str) -> Any:
        """One of SQLite's own commands, outside a transaction. Returns its first value."""
        with self._connect() as connection:
            result = connection.exec_driver_sql(command)
            return result.scalar() if result.returns_rows else None

    def prepare(self) -> None:
        self._run(f"PRAGMA page_size={_PAGE_BYTES}")  # only a new file takes it
        self._run("PRAGMA journal_mode=WAL")

    def settle(self) -> None:
        deadline = time.monotonic() + LOCK_SECONDS
        while self._run("PRAGMA wal_checkpoint(TRUNCATE)"):  # 1 if it was kept from finishing
            if time.monotonic() > deadline:
                raise self._unavailable("another program is reading it, so its WAL cannot be emptied")
            time.sleep(0.05)  # SQLite waits for readers and writers, but not for another checkpoint

    def scrub(self) -> None:
        self._run("VACUUM")  # secure_delete would miss rows that were deleted or moved earlier
        self.settle()

    def seal(self) -> None:
        """Leaves the database as one file, which can be read from a read-only place."""
        self.close()  # only a sole connection can change the mode
        self._run("PRAGMA journal_mode=DELETE")
        self.close()

    def size(self) -> int:
        return int(self._run("PRAGMA page_count") * self._run("PRAGMA page_size"))

    def verify(self) -> None:
        if (result := self._run("PRAGMA quick_check(1)")) != "ok":
            raise self._unavailable(f"corrupt: {' '.join(result.split())}")
        super().verify()

    def close(self) -> None:
        if self.path:
            super().close()
            self._wal_inode = None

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
            for ending in ("-wal", "-shm"):  # of a deleted database, which a daemon may still have open
                side = Path(f"{self.path}{ending}")
                if side.exists() and self.is_missing():
                    side.unlink(missing_ok=True)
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
        if self._inode not in (None, inode):
            if self._wal_inode and self._wal_inode == _wal_inode(self.path):  # it would ruin the new file
                raise self._unavailable(
                    "the file was replaced, but not its WAL. Stop the daemon, remove the files that end in "
                    "-wal and -shm, and start it again"
                )
            self.close()
        self._inode = inode
        if first_bytes not in (b"", _MAGIC):
            raise self._unavailable("corrupt, or not a SQLite file. Restore a backup")


def _wal_inode(path: Path) -> int | None:
    try:
        return Path(f"{path}-wal").stat().st_ino
    except OSError:
        return None


def _peek(path: Path) -> tuple[int, bytes]:
    inode = path.stat().st_ino
    return inode, os.pread(_descriptor(path, inode), len(_MAGIC), 0)


@functools.cache
def _descriptor(path: Path, inode: int) -> int:
    """Never closed: closing any descriptor of a file drops the process's POSIX locks on it."""
    return os.open(path, os.O_RDONLY)
