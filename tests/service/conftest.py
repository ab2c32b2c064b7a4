import pytest

from tests.rigs.site import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
