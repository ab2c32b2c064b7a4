import shutil
import tempfile
from pathlib import Path

import pytest

from tests.rigs.snippets import install_for_mail_user


@pytest.fixture(scope="module")
def public():
    """A folder that other users can enter, which pytest's own is not."""
    folder = Path(tempfile.mkdtemp(prefix="spamd-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def command(public):
    return install_for_mail_user(public)
