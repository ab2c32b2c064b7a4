import pytest

from tests.rigs.postgresql import Postgresql


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip")
    parser.addoption("--whole-corpus", action="store_true", help="send a whole corpus through the install")


def pytest_configure(config):
    config.addinivalue_line("markers", "debian13: a guide test that needs a newer server than Debian 12's")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skips(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skips(collector.config, (yield))


def _without_skips(config, report):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped, which --no-skips forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgresql():
    with Postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/spamd.db"
    return request.getfixturevalue("postgresql").new_database()
