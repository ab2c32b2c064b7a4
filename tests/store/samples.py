"""Puts a sample database, in its own format, where a test's site will find it."""

import gzip

import sqlalchemy as sa
from alembic import command, config

from spamd.store.migrate import MIGRATIONS, revision_of
from spamd.store.store import database_at


def unpack(packed, folder):
    (sample := folder / "spamd.db").write_bytes(gzip.decompress(packed.read_bytes()))
    return sample


def place(sample, url):
    if url == f"sqlite:///{sample}":
        return
    alembic, tables = config.Config(), sa.MetaData()
    alembic.set_main_option("script_location", str(MIGRATIONS))
    saved, database = database_at(f"sqlite:///{sample}"), database_at(url)
    with saved.read() as source, database.write() as destination:
        alembic.attributes["connection"] = destination
        command.upgrade(alembic, revision_of(saved))
        tables.reflect(destination)
        for table in tables.sorted_tables:
            destination.execute(table.delete())
            for row in source.execute(sa.select(table)).mappings():
                destination.execute(table.insert(), dict(row))
    saved.close()
