import pytest

from tests.rigs.site import NO_HINTS, Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, **NO_HINTS)
