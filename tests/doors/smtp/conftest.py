import contextlib

import pytest
import uvloop

from tests.doors.smtp.rig import open_proxy
from tests.rigs.next_hop import NextHop


def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture
async def stack():
    async with contextlib.AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def hop(stack):
    return await stack.enter_async_context(NextHop())


@pytest.fixture
def start(stack, hop):
    """Starts both listeners in front of `hop`, or of another `relay`, with any other settings."""

    async def start(relay=None, **settings):
        return await stack.enter_async_context(open_proxy(relay or hop.url, **settings))

    return start


@pytest.fixture
async def proxy(start):
    return await start()
