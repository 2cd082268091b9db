"""A process that is killed in the middle of a transaction leaves all of it or none."""

import asyncio
import signal
import sys

import pytest

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from tests.live import ServerProcess, serving
from tests.store.boards import make_board

SIZE = 600  # two frames

# Each program kills itself at a given call of a method: its owner, its name, and which call.
KILLING = """
import importlib, itertools, os, signal, sys

module, owner, name, at = sys.argv[1:5]
del sys.argv[1:5]
module = importlib.import_module(module)
owner = getattr(module, owner) if owner else module
sound, calls = getattr(owner, name), itertools.count(1)

def killing(*arguments, **named):
    if next(calls) == int(at):
        os.kill(os.getpid(), signal.SIGKILL)
    return sound(*arguments, **named)

setattr(owner, name, killing)
"""
CLIENT = f"""
import asyncio
from dotboard.client import connect
from dotboard.crdt import ops

async def main(url, outbox):
    async with connect(url, outbox=outbox) as board:
        with board.transaction():
            for number in range({SIZE}):
                board.do(ops.CreateAction(str(number)))

asyncio.run(main(*sys.argv[1:]))
"""
SERVER = "import runpy; runpy.run_module('dotboard', run_name='__main__')"


async def count_actions(boards):
    async with boards.open("retro", Identity("olga")) as board:
        return len(board.view().actions)


@pytest.mark.parametrize(
    ("moment", "at_once", "after_reopening"),
    [
        (("dotboard.client.board", "Board", "do", 300), 0, 0),
        (("dotboard.client.outbox_file", "", "_row", 300), 0, 0),
        (("websockets.asyncio.connection", "Connection", "send", 3), 0, SIZE),
        (("dotboard.sync.client.client", "Client", "_on_answer", 300), SIZE, SIZE),
    ],
    ids=["in the block", "while it saves", "between two frames", "among the answers"],
)
async def test_a_killed_client(tmp_path, moment, at_once, after_reopening):
    boards, outbox = BoardServer("memory://", search=False), tmp_path / "outbox"
    async with serving(boards) as base:
        info = await boards.create_board("Team", id="retro", mode="open")
        url = f"{base}/boards/retro#{info.invites['facilitator']}"
        arguments = map(str, (*moment, url, outbox))
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-c", KILLING + CLIENT, *arguments
        )
        assert await child.wait() == -signal.SIGKILL
        assert await count_actions(boards) == at_once

        async with connect(url, outbox=outbox) as board:
            await board.synced()
            assert (len(board.view().actions), board.rejections) == (after_reopening, [])


@pytest.mark.parametrize(
    ("moment", "at_once"),
    [
        (("dotboard.sync.room.batch", "BatchRun", "_log", 300), 0),
        (("dotboard.sync.room.room", "Room", "_release", 1), SIZE),
    ],
    ids=["while it decides", "after the commit"],
)
async def test_a_killed_server(tmp_path, monkeypatch, moment, at_once):
    store = f"sqlite:///{tmp_path}/boards.db"
    token = make_board(store, mode="open").invites["facilitator"]
    dying = [sys.executable, "-c", KILLING + SERVER, *map(str, moment)]
    monkeypatch.setattr("tests.live.DOTBOARD", dying)

    with ServerProcess(store) as server:
        async with connect(f"{server.url}/boards/retro", token=token) as board:
            with board.transaction():
                for number in range(SIZE):
                    board.do(ops.CreateAction(str(number)))
            assert await asyncio.to_thread(server.process.wait, 60) == -signal.SIGKILL
            async with BoardServer(store, search=False) as boards:
                assert await count_actions(boards) == at_once

            boards = BoardServer(store, search=False)
            async with serving(boards, server.port):
                await board.synced()
                assert (await count_actions(boards), board.rejections) == (SIZE, [])
