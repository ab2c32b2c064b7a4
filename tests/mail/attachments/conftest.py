import pytest

from spamd.config.settings import Settings
from spamd.service.scan.reading import Reader
from tests.mail.promises import check_excerpt


@pytest.fixture(scope="module")
def read():
    reader = Reader(Settings())

    def checked(raw):
        check_excerpt(excerpt := reader(raw))
        return excerpt

    return checked
