"""The HTTP routes and the files keep to the rules to read."""

from dataclasses import replace

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.schema import Field, File
from dotboard.server import BoardServer, Identity
from tests.sync.policy.test_reading import KINDS, PLANS, SECRET

FIELDS = KINDS["card"].fields | {"file": Field(File(1_000), default=None)}
WITH_FILES = replace(PLANS, kinds=KINDS | {"card": replace(KINDS["card"], fields=FIELDS)})


@pytest.fixture
async def scene():
    """The owner's client, her secret card, and HTTP as the participant Ann."""
    async with BoardServer("memory://", authenticate=lambda *_: Identity("ann")) as boards:
        await boards.create_board("Plans", id="b", schema=WITH_FILES, columns=["stop"])
        place = {"transport": httpx.ASGITransport(boards), "base_url": "http://boards/boards/b"}
        async with (
            boards.open("b", Identity("olga", "owner")) as olga,
            httpx.AsyncClient(**place) as http,
        ):
            values = {"title": SECRET, "place": olga.place("stop"), "secret": True}
            card = olga.do(ops.Create("card", values)).id
            await olga.synced()
            yield olga, card, http


async def does(board, params):
    board.do(params)
    await board.synced()
    assert not board.rejections


async def test_each_read_shows_a_card_only_from_the_moment_it_is_gained(scene):
    olga, card, http = scene
    paths = ["view", f"history?entity={card}", *(f"export?format={f}" for f in ("md", "csv"))]

    async def read(*paths):
        return [(await http.get(path)).raise_for_status().text for path in paths]

    assert not any(SECRET in text for text in await read(*paths, f"view?at={olga.seq}"))

    await does(olga, ops.Write(card, {"title": "Tidy up"}))
    await does(olga, ops.Add(card, "members", "ann"))

    assert all("Tidy up" in text for text in await read(*paths, f"view?at={olga.seq}"))
    past = (f"view?at={seq}" for seq in range(5))
    assert not any(SECRET in text for text in await read(*paths, *past))


async def test_a_write_finds_a_card_only_while_the_caller_may_read_it(scene):
    olga, card, http = scene

    async def write(id):
        body = {"ops": [{"op": "Write", "id": id, "values": {"revealed": True}}]}
        return (await http.post("ops", json=body)).json()

    unknown = await write("nobody:1")
    assert await write(card) == unknown

    await does(olga, ops.Write(card, {"secret": False}))
    assert "reason" not in await write(card)

    await does(olga, ops.Write(card, {"secret": True}))
    assert await write(card) == unknown


async def test_a_file_goes_with_its_card_unless_it_was_replaced_before(scene):
    olga, card, http = scene
    files = [await olga.upload(data, name="plan.txt") for data in (b"old", b"new")]
    for file in files:
        await does(olga, ops.Write(card, {"file": file}))

    async def statuses():
        return [(await http.get(f"files/{file.id}")).status_code for file in files]

    assert await statuses() == [404, 404]
    await does(olga, ops.Add(card, "members", "ann"))
    assert await statuses() == [404, 200]
    await does(olga, ops.Remove(card, "members", "ann"))
    assert await statuses() == [404, 404]
