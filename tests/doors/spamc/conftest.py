import contextlib

import pytest

from spamd.doors.spamc.door import SpamcDoor
from tests.rigs import letters
from tests.rigs.door import OpenDoor
from tests.rigs.site import NO_HINTS, Site


@pytest.fixture
def start(tmp_path):
    """A site where copies of `letters.pitch()` are spam, and its door."""
    with contextlib.ExitStack() as stack:

        def start(tell=True, path=None, **settings):
            site = Site(tmp_path, **{"domains": ["example.com"], **NO_HINTS, **settings})
            site.learn("spam", letters.pitch(999))
            return site, stack.enter_context(OpenDoor(SpamcDoor, site.service, path, tell=tell))

        yield start
