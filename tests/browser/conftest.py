import pytest
import pytest_asyncio

from dotboard.server import BoardServer, Identity
from tests.browser.cable import cable_to
from tests.browser.chromium import Visitor, chromium
from tests.live import serving


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def launched():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def browser(launched):
    """Whatever a test does, no page may throw or break its security policy."""
    Visitor.faults.clear()
    yield launched
    for profile in launched.contexts:
        await profile.close()
    if Visitor.faults:
        pytest.fail("\n".join(Visitor.faults))


@pytest_asyncio.fixture(loop_scope="module")
async def boards():
    """A server, whose `link(info, role)` is an invite link."""
    server = BoardServer("memory://")
    async with serving(server) as url:
        server.url = url
        server.link = lambda info, role, base=url: f"{base}/boards/{info.id}#{info.invites[role]}"
        yield server


@pytest_asyncio.fixture(loop_scope="module")
async def info(boards):
    return await boards.create_board("Sprint 12")


@pytest_asyncio.fixture(loop_scope="module")
async def bo(boards, info):
    """A facilitator in Python, whose retro is in the phase of grouping."""
    async with boards.open(info.id, Identity("bo", "facilitator", "Bo")) as board:
        await board.set_phase("group")
        yield board


@pytest_asyncio.fixture(loop_scope="module")
async def cable(boards):
    async with cable_to(boards.url) as cable:
        yield cable


@pytest_asyncio.fixture(loop_scope="module")
async def ann(browser, boards, info, bo, cable):
    return await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")


@pytest_asyncio.fixture(loop_scope="module")
async def owner(browser, boards, info, bo):
    return await Visitor.join(browser, boards.link(info, "owner"), "Olga")
