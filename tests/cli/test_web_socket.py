"""The shortcut past ASGI carries what uvicorn's plain WebSocket does, in the same order."""

import asyncio
import json

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from dotboard.cli.web_server import web_server
from dotboard.cli.web_socket import ShortcutSocket
from dotboard.protocol.server_messages import CLOSE_CODES
from dotboard.server import BoardServer
from dotboard.server.transports import SHORTCUT
from dotboard.sync.room.room import Room
from tests.live import serving

MESSAGES = [
    b"a",
    "a",
    "",
    b"",
    "é" * 200,
    b"x" * 70_000,
    b"b",
    ["in ", "pieces"],
    [b"1", b"2"],
    "z",
]


class Echo:
    """Keeps what it is sent. Then it sends all that back, by the shortcut wherever it can."""

    def __init__(self):
        self.ways = set()

    async def __call__(self, scope, receive, send):
        shortcut, heard = scope["extensions"].get(SHORTCUT, {}).get("shortcut"), []
        await receive()
        await send({"type": "websocket.accept"})
        if shortcut:
            shortcut.listener = lambda frame: (heard.append(frame), self.ways.add("listener"))
        while (message := await receive())["type"] == "websocket.receive":
            if message.get("text") == "the end":
                break
            heard.append(message.get("text", message.get("bytes")))
        for frame in heard if message["type"] == "websocket.receive" else ():
            if shortcut and shortcut.write(frame):
                self.ways.add("write")
            else:
                kind = "text" if isinstance(frame, str) else "bytes"
                await send({"type": "websocket.send", kind: frame})


def served(app, ws):
    return serving(app, ws=ws, lifespan="off", ws_per_message_deflate=False)


@pytest.mark.parametrize("one_by_one", [False, True])
async def test_it_carries_what_the_plain_socket_carries(one_by_one):
    async def echoed(app, ws):
        async with served(app, ws) as url, connect(f"ws{url[4:]}", proxy=None) as socket:
            for message in [*MESSAGES, ["the ", "end"]]:
                await socket.send(message)
                if one_by_one:
                    await (await socket.ping())
            return [await socket.recv() for _ in MESSAGES]

    assert await echoed(app := Echo(), ShortcutSocket) == await echoed(Echo(), "websockets-sansio")
    assert app.ways >= ({"listener", "write"} if one_by_one else {"write"})


async def test_text_that_is_not_utf_8_closes_the_connection():
    async with served(Echo(), ShortcutSocket) as url, connect(f"ws{url[4:]}", proxy=None) as socket:
        await socket.send(b"\xff", text=True)

        with pytest.raises(ConnectionClosed, match="1007"):
            await socket.recv()


async def test_it_writes_no_more_once_the_client_has_stopped_reading():
    taken = asyncio.Future()

    async def flood(scope, receive, send):
        await receive()
        await send({"type": "websocket.accept"})
        shortcut = scope["extensions"][SHORTCUT]["shortcut"]
        taken.set_result([shortcut.write(bytes(16_000)) for _ in range(2_000)])

    async with served(flood, ShortcutSocket) as url:
        socket = await connect(f"ws{url[4:]}", proxy=None)
        first, *_, last = await taken  # The client has had no turn to read in between.
        socket.transport.abort()

    assert (first, last) == (True, False)


async def test_a_failure_on_receiving_is_logged_and_told_to_the_client(monkeypatch, caplog):
    def fail(*_):
        raise ZeroDivisionError

    boards = BoardServer("memory://")
    async with boards, served(boards, ShortcutSocket) as url:
        board = await boards.create_board("Retro")
        token = board.invites["owner"]
        hello = {"type": "hello", "version": 1, "reads": 3, "token": token, "secret": "s" * 16}
        async with connect(f"ws{url[4:]}/boards/{board.id}", proxy=None) as socket:
            await socket.send(json.dumps([hello]))
            await socket.recv()
            monkeypatch.setattr(Room, "receive", fail)
            await socket.send("[]")
            await socket.wait_closed()

    assert socket.close_code == CLOSE_CODES["unavailable"]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("version", "socket"), [("0.58.2", ShortcutSocket), ("0.35.0", "auto"), ("0.59.0", "auto")]
)
def test_only_a_uvicorn_that_it_was_tested_on_gets_the_shortcut(monkeypatch, version, socket):
    monkeypatch.setattr("uvicorn.__version__", version)

    assert web_server(BoardServer("memory://")).config.ws == socket


def test_the_uvicorn_of_these_tests_is_such_a_one():
    assert web_server(BoardServer("memory://")).config.ws is ShortcutSocket
