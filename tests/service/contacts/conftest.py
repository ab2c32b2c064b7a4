import pytest

from tests.rigs.senders import CheckingSite


@pytest.fixture
def site(tmp_path, database_url):
    return CheckingSite(tmp_path, database=database_url)
