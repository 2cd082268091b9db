import pytest

from tests.server.http.scene import scene_of
from tests.sync.policy.test_reading import PLANS


@pytest.fixture
async def plans():
    """A board on which Ann reads a card unless it is secret, or if she is among its members."""
    async with scene_of(schema=PLANS) as scene:
        yield scene


@pytest.fixture
async def kanban():
    async with scene_of(mode="kanban") as scene:
        yield scene
