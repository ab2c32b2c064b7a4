"""PostgreSQL, which several nodes can share."""

import contextlib
from collections.abc import Iterator

import sqlalchemy as sa

from spamd.failures import BadSettings
from spamd.store.backends.database import LOCK_SECONDS, Database, bad_url

_WRITERS = 0x7370616D64  # "spamd": an advisory lock, which ordinary writes share
_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
    "application_name": "spamd",
}
# A node that is cut off must not keep the others waiting for its locks. Each transaction sets this for
# itself, because PgBouncer refuses it as a startup option and may change the server in between.
_LIMITS = sa.select(
    sa.func.set_config("lock_timeout", f"{LOCK_SECONDS}s", True),
    sa.func.set_config("idle_in_transaction_session_timeout", "30s", True),
)
_SHARED = _LIMITS.add_columns(sa.func.pg_advisory_xact_lock_shared(_WRITERS))
_EXCLUSIVE = _LIMITS.add_columns(sa.func.pg_advisory_xact_lock(_WRITERS))


class Postgresql(Database):
    is_sqlite = False

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self.name = given.set(query={}).render_as_string(hide_password=True)
        target = given.set(drivername="postgresql+psycopg", query=_OPTIONS | dict(given.query))
        try:
            self.engine = sa.create_engine(
                target,
                hide_parameters=True,
                pool_timeout=LOCK_SECONDS,
                pool_pre_ping=True,
                connect_args={"prepare_threshold": None},  # a prepared statement stays with one server
            )
        except ImportError:
            raise BadSettings(
                'PostgreSQL needs its driver: install spamd with the "postgresql" extra'
            ) from None

    def read(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction(_LIMITS, "REPEATABLE READ")

    def write(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction(_SHARED)

    def exclusive(self) -> contextlib.AbstractContextManager[sa.Connection]:
        return self._transaction(_EXCLUSIVE)

    @contextlib.contextmanager
    def _transaction(self, opening: sa.Executable, isolation: str = "") -> Iterator[sa.Connection]:
        with self._connect() as connection:
            if isolation:
                connection.execution_options(isolation_level=isolation)
            connection.execute(opening)
            yield connection
            connection.commit()

    def size(self) -> int:
        return int(self.rows(sa.select(sa.func.pg_database_size(sa.func.current_database())))[0][0])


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
