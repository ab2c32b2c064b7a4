"""Connections and transactions. All that differs between SQLite and PostgreSQL is here."""

import contextlib
import functools
import importlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from spamd.failures import BadSettings, StoreUnavailable

LOCK_SECONDS = 10
_SQLITE_MAGIC = b"SQLite format 3\0"
_SCHEMA_LOCK = 0x7370616D64  # "spamd"
_POSTGRESQL_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
    "application_name": "spamd",
    # A node that is cut off must not keep the others waiting for its locks.
    "options": f"-c lock_timeout={LOCK_SECONDS}s -c idle_in_transaction_session_timeout=30s",
}


class Database:
    """Every fault of the database leaves here as StoreUnavailable, without mail text or password."""

    def __init__(self, url: str | sa.URL) -> None:
        self._url = _parse(url)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self.path = Path(self._url.database) if self.is_sqlite and self._url.database else None
        where = self._url.set(query={}).render_as_string(hide_password=True)
        self.name = str(self.path or where)
        self._inode: int | None = None
        self._engine = self._sqlite_engine() if self.is_sqlite else self._postgresql_engine()

    def _sqlite_engine(self) -> sa.Engine:
        # With no isolation level the driver starts no transactions itself, so ours cover DDL too.
        options = {"isolation_level": None, "timeout": LOCK_SECONDS, "check_same_thread": False}
        target = self._url
        if self.path:  # never created by accident, and so never with the umask's permissions
            target = target.set(database=self.path.absolute().as_uri(), query={"uri": "true", "mode": "rw"})
        pool = sa.QueuePool if self.path else sa.StaticPool
        engine = sa.create_engine(target, connect_args=options, hide_parameters=True, poolclass=pool)

        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, _: object) -> None:
            connection.executescript("PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864")

        return engine

    def _postgresql_engine(self) -> sa.Engine:
        url = self._url.set(
            drivername="postgresql+psycopg", query=_POSTGRESQL_OPTIONS | dict(self._url.query)
        )
        try:
            return sa.create_engine(url, hide_parameters=True, pool_timeout=LOCK_SECONDS, pool_pre_ping=True)
        except ImportError:
            raise BadSettings(
                'PostgreSQL needs its driver: install spamd with the "postgresql" extra'
            ) from None

    def is_missing(self) -> bool:
        """Whether SQLite's file is yet to be made."""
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
            raise StoreUnavailable(f"database {self.name}: {error.strerror}") from None
        self._inode = self._inode or inode
        if inode != self._inode:
            raise StoreUnavailable(f"database {self.name}: the file was replaced. Reload the daemon")
        if first_bytes not in (b"", _SQLITE_MAGIC):
            raise StoreUnavailable(f"database {self.name}: corrupt, or not a SQLite file. Restore a backup")

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        self._check_file()
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise StoreUnavailable(f"database {self.name}: {cause}") from None

    @contextlib.contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()  # a rollback would make psycopg drop its prepared statements

    @contextlib.contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Durable when the block ends, and undone if it raises."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextlib.contextmanager
    def alter(self) -> Iterator[sa.Connection]:
        """A write that only one process of all nodes is in at a time."""
        self._pragma("journal_mode=WAL")
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            yield connection

    @contextlib.contextmanager
    def erase(self) -> Iterator[sa.Connection]:
        """A write whose deleted rows SQLite also overwrites in its files."""
        with self.write() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA secure_delete=ON")
            yield connection
        self.settle()

    def settle(self) -> None:
        """Moves what SQLite's WAL holds into the main file."""
        self._pragma("wal_checkpoint(TRUNCATE)")

    def seal(self) -> None:
        """Leaves SQLite's database as one file, which can be read from a read-only place."""
        self._pragma("journal_mode=DELETE")
        self.close()

    def _pragma(self, pragma: str) -> None:
        if self.is_sqlite:
            with self._connect() as connection:
                connection.exec_driver_sql(f"PRAGMA {pragma}")

    def upsert(
        self,
        table: sa.Table,
        change: Callable[[Any], dict[str, Any]],
        where: Callable[[Any], Any] = lambda new: None,
    ) -> sa.Insert:
        """An INSERT that changes the row with its key, if there is one. The callables get the new row."""
        insert = importlib.import_module(f"sqlalchemy.dialects.{self._engine.name}").insert(table)
        new = insert.excluded
        upsert: sa.Insert = insert.on_conflict_do_update(
            index_elements=list(table.primary_key), set_=change(new), where=where(new)
        )
        return upsert

    def verify(self) -> None:
        """Raises if pages are damaged or writes are refused. It changes nothing."""
        if self.is_sqlite:
            with self.read() as connection:
                if (result := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                    raise StoreUnavailable(f"database {self.name}: corrupt: {result}")
        with self.write() as connection:
            connection.exec_driver_sql("UPDATE log_head SET epoch = epoch WHERE id = 0")

    def size(self) -> int:
        """Bytes on disk."""
        sqlite = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with self.read() as connection:
            query = sqlite if self.is_sqlite else "SELECT pg_database_size(current_database())"
            return int(connection.exec_driver_sql(query).scalar_one())

    def close(self) -> None:
        """Call before a fork: a connection must not cross one. Later use connects again."""
        if self.path or not self.is_sqlite:
            self._engine.dispose()


def _peek(path: Path) -> tuple[int, bytes]:
    inode = path.stat().st_ino
    return inode, os.pread(_descriptor(path, inode), len(_SQLITE_MAGIC), 0)


@functools.cache
def _descriptor(path: Path, inode: int) -> int:
    """Never closed: closing any descriptor of a file drops the process's POSIX locks on it."""
    return os.open(path, os.O_RDONLY)


def _parse(url: str | sa.URL) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        parsed = None
    if parsed and "@" in f"{parsed.host}{parsed.database if parsed.host else ''}":
        raise BadSettings('"database": write an @ in the password as %40')
    if parsed is None or parsed.drivername not in (
        "sqlite",
        "sqlite+pysqlite",
        "postgresql",
        "postgresql+psycopg",
    ):
        raise BadSettings('"database" must be sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME')
    return parsed
