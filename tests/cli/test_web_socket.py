"""The shortcut past ASGI carries what uvicorn's plain WebSocket does, in the same order."""

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from dotboard.cli.web_socket import ShortcutSocket
from dotboard.server.transports import SHORTCUT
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
