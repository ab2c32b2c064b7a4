import pytest

from spamd.store.store import open_store


@pytest.fixture
def store(database_url):
    store = open_store(database_url)
    yield store
    store.close()
