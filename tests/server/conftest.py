import httpx
import pytest

from dotboard.server import BoardServer, Identity
from tests.live import serving
from tests.server.stores import source  # noqa: F401


@pytest.fixture
async def boards(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db", metrics=True) as boards:
        yield boards


@pytest.fixture
async def retro(boards):
    return await boards.create_board("Sprint 12", id="retro")


@pytest.fixture
async def owner(boards, retro):
    async with boards.open(retro.id, Identity("olga", "owner", "Olga")) as board:
        yield board


@pytest.fixture
async def base(boards):
    async with serving(boards, lifespan="off") as url:
        yield url


@pytest.fixture
def url(base, retro):
    return f"{base}/boards/{retro.id}".replace("http", "ws")


@pytest.fixture
async def http(boards):
    transport = httpx.ASGITransport(boards)
    async with httpx.AsyncClient(transport=transport, base_url="http://boards") as client:
        yield client
