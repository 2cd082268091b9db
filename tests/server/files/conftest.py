import pytest

from dotboard.server import Identity
from tests.server.files.samples import ALBUM
from tests.server.http.test_operations import site


@pytest.fixture
async def boards():
    async with site(search=False) as boards:
        await boards.create_board("Album", id="album", schema=ALBUM, columns=[("all", "All")])
        yield boards


@pytest.fixture
async def ann(boards):
    async with boards.open("album", Identity("ann", "owner")) as board:
        yield board


@pytest.fixture
async def bob(boards):
    async with boards.open("album", Identity("bob")) as board:
        yield board
