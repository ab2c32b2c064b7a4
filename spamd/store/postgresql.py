"""PostgreSQL, which several nodes can share."""

import contextlib
from collections.abc import Iterator

import sqlalchemy as sa

from spamd.failures import BadSettings
from spamd.store.database import LOCK_SECONDS, Database, Query, bad_url

_SCHEMA_LOCK = 0x7370616D64  # "spamd"
_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
    "application_name": "spamd",
    # A node that is cut off must not keep the others waiting for its locks.
    "options": f"-c lock_timeout={LOCK_SECONDS}s -c idle_in_transaction_session_timeout=30s",
}


class Postgresql(Database):
    is_sqlite = False

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self.name = given.set(query={}).render_as_string(hide_password=True)
        target = given.set(drivername="postgresql+psycopg", query=_OPTIONS | dict(given.query))
        try:
            self._engine = sa.create_engine(
                target, hide_parameters=True, pool_timeout=LOCK_SECONDS, pool_pre_ping=True
            )
        except ImportError:
            raise BadSettings(
                'PostgreSQL needs its driver: install spamd with the "postgresql" extra'
            ) from None

    @property
    def engine(self) -> sa.Engine:
        return self._engine

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Query]:
        with self.read() as connection:
            yield lambda sql, parameters: connection.execute(sa.text(sql), parameters).all()

    @contextlib.contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()  # a rollback would make psycopg drop its prepared statements

    @contextlib.contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._connect() as connection:
            yield connection
            connection.commit()

    @contextlib.contextmanager
    def alter(self) -> Iterator[sa.Connection]:
        with self.write() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            yield connection

    def has_table(self, name: str) -> bool:
        with self.read() as connection:
            return sa.inspect(connection).has_table(name)

    def size(self) -> int:
        return int(self.rows("SELECT pg_database_size(current_database())")[0][0])

    def close(self) -> None:
        self._engine.dispose()


def _parse(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise bad_url() from None
    if "@" in f"{parsed.host}{parsed.database if parsed.host else ''}":
        raise BadSettings('"database": write an @ in the password as %40')
    if parsed.drivername not in ("postgresql", "postgresql+psycopg"):
        raise bad_url()
    return parsed
