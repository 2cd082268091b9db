"""A process of release 0.1 and one of today serve one store, and then the old one is replaced."""

import asyncio

import httpx
import pytest

from dotboard.client import connect
from dotboard.crdt import ops
from tests.live import ServerProcess, dotboard, new_board, until
from tests.release.old_clients import install


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/boards.db"


def write(board, *texts):
    return [board.do(ops.CreateSticker(text, board.place("stop"))).id for text in texts]


async def test_a_rolling_upgrade_loses_nothing(store, tmp_path):
    release = install(tmp_path / "release")
    token = new_board(store, "--id", "b", "--mode", "open")["invites"]["owner"]
    with ServerProcess(store, release=release) as first, ServerProcess(store) as second:
        # Only today's code has a route that takes operations.
        answers = [httpx.post(f"{s.url}/boards/b/ops", trust_env=False) for s in (first, second)]
        assert [answer.status_code == 404 for answer in answers] == [True, False]
        async with (
            connect(f"{first.url}/boards/b", token=token) as ann,
            connect(f"{second.url}/boards/b", token=token) as bob,
        ):
            made = []
            for n in range(20):
                made += write(ann, f"Ann's {n}") + write(bob, f"Bob's {n}")
                await asyncio.gather(ann.synced(), bob.synced())
            await until(lambda: len(ann.view().stickers) == len(bob.view().stickers) == 40)

            comment = bob.do(ops.Create("comment", {"on": made[0], "text": "Agreed"})).id
            await bob.synced()
            await until(lambda: not ann.connected)  # the old process cannot read that entry
            made += write(ann, "Typed while the old process refuses the board")
            first.kill()
            first.release = None
            await asyncio.to_thread(first.start)
            await ann.synced()
            await bob.synced()

            assert ann.view() == bob.view()
            assert ann.view().entities.keys() == {*made, comment}
            assert ann.rejections == bob.rejections == []
            assert len(await ann.history(made[0], "text")) == 1
            assert [hit.id for hit in await ann.search("refuses")] == made[-1:]
    assert dotboard("export", "b", "--store", store).returncode == 0
