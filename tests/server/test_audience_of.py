"""Each answer is decided by `audience_of`: make that show all, and the secret is out."""

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.sync.policy.audience import EVERYBODY
from tests.planting import wrapped

SECRET = "Deploys are slow"


async def history(bob, sticker, get):
    return await bob.history(sticker)


async def view_at(bob, sticker, get):
    return (await bob.view_at(2)).entities


async def search(bob, sticker, get):
    return await bob.search("deploys")


async def export(bob, sticker, get):
    return (await get("http://boards/boards/b/export?format=md")).raise_for_status().text


async def leaks(way_out):
    async with BoardServer("memory://") as boards:
        token = (await boards.create_board("Sprint 12", id="b")).invites["viewer"]
        async with boards.open("b", Identity("ann")) as ann:
            sticker = ann.do(ops.CreateSticker(SECRET, ann.place("stop"))).id
        transport, headers = httpx.ASGITransport(boards), {"Authorization": f"Bearer {token}"}
        async with (
            boards.open("b", Identity("bob")) as bob,
            httpx.AsyncClient(transport=transport, headers=headers) as http,
        ):
            return SECRET in str(await way_out(bob, sticker, http.get))


@pytest.mark.parametrize("way_out", [history, view_at, search, export])
async def test_no_way_out_decides_for_itself(way_out):
    assert not await leaks(way_out)

    with wrapped("dotboard.sync", "audience_of", lambda sound, board, id: EVERYBODY):
        assert await leaks(way_out)
