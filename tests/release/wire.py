"""Speaks the wire to a server with no help from dotboard, as a client of any release would."""

import json
import shutil
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

import msgpack
from websockets.asyncio.client import connect

from dotboard.server import BoardServer
from tests.live import serving

BOARD = "sprint-12"
READS = {"reads": 3}
"""What a hello must say, or the server closes the client as too old."""
_LAST_OF_AN_ANSWER = {"hello": ["cursor"], "op": ["ack", "refused"], "command": ["ack", "refused"]}


@asynccontextmanager
async def opened_copy(golden):
    """The address of the golden board, on a server that has a copy of its database."""
    with TemporaryDirectory() as folder:
        shutil.copy(golden / "boards.db", folder)
        async with serving(BoardServer(f"sqlite:///{folder}/boards.db")) as base:
            yield f"ws{base.removeprefix('http')}/boards/{BOARD}"


async def exchange(url, frames, text):
    """The messages that answer each frame. Presence comes when it likes, and is left out."""
    encode, decode = (json.dumps, json.loads) if text else (msgpack.packb, msgpack.unpackb)
    answers = []
    async with connect(url, proxy=None) as socket:
        for frame in frames:
            await socket.send(encode(frame))
            last, received = _LAST_OF_AN_ANSWER.get(frame[-1]["type"], ["done", "refused"]), []
            while not any(message["type"] in last for message in received):
                received += [m for m in decode(await socket.recv()) if m["type"] != "presence"]
            answers.append(received)
    return answers
