import contextlib

import pytest

from tests.rigs.daemon import Daemon
from tests.rigs.postfix import Postfix
from tests.rigs.site import NO_HINTS


@pytest.fixture
def site(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*snippets, settings=None, **options):
            postfix, daemon = Postfix(*snippets, **options), Daemon(tmp_path, **NO_HINTS)
            stack.enter_context(postfix.behind(daemon))
            daemon.configure(**(settings or {}))
            return postfix, stack.enter_context(daemon)

        yield start
