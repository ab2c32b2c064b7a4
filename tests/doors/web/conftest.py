import pytest

from tests.doors.web.visitor import Served
from tests.rigs.site import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, web={"listen": "127.0.0.1:10080", "hosts": ["Spam.Example.com"]})


@pytest.fixture
def served(site):
    with Served(site) as served:
        yield served


@pytest.fixture
def admin(served):
    return served.visitor().log_in(served.new_key())
