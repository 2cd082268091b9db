import asyncio
from contextlib import closing

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.search import open_index
from dotboard.store import open_store
from dotboard.store.reading import load_board
from tests.live import ServerProcess, until
from tests.store.boards import logs, make_board


async def type_until_midstream(board, made):
    """Returns when some operations are acknowledged, and more are on their way."""
    goal = len(made) + 100
    while len(made) - board.pending < goal:
        await asyncio.sleep(0.001)
        while board.pending < 50:
            made.append(board.do(ops.CreateSticker("Deploys are slow", ("stop", "V"))).id)


def logged(store_url):
    return [record.dot for record in logs(store_url)["retro"][1:]]


async def test_a_server_killed_in_midstream_loses_nothing(store_url, tmp_path):
    token, made = make_board(store_url).invites["participant"], []
    with ServerProcess(store_url) as server:
        url = f"{server.url}/boards/retro"
        async with (
            connect(url, token=token, outbox=tmp_path / "ann") as ann,
            connect(url, token=token) as bob,
        ):
            await type_until_midstream(ann, made)

            server.kill()

            await until(lambda: not (ann.connected or bob.connected))
            acknowledged = made[: len(made) - ann.pending]
            assert {*acknowledged, *bob.view().stickers} <= set(logged(store_url))
            await asyncio.to_thread(server.start)
            await ann.synced()
            await bob.synced()
            assert (ann.pending, ann.rejections) == (0, [])
            assert logged(store_url) == made
            assert ann.view() == bob.view()


async def test_sigterm_answers_what_it_committed_saves_and_exits(store_url, tmp_path):
    token, made = make_board(store_url).invites["participant"], []
    with ServerProcess(store_url) as server:
        async with connect(f"{server.url}/boards/retro", token=token, outbox=tmp_path / "o") as ann:
            await type_until_midstream(ann, made)
            await ann.saved()

            server.process.terminate()

            assert await asyncio.to_thread(server.process.wait, 30) == 0
            await until(lambda: not ann.connected)
            assert logged(store_url) == made[: len(made) - ann.pending]

    with closing(open_store(store_url)) as store, closing(open_index(store_url)) as index:
        board_state, snapshot_seq = load_board(store, "retro")
        assert snapshot_seq == board_state.head.seq
        assert index.search("deploy", ["retro"])
