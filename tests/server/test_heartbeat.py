"""A client must read and answer pings, even where the ASGI server buffers without a bound."""

import asyncio
import json
from contextlib import asynccontextmanager

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits
from tests.live import serving, until

QUEUE_BYTES = 50_000


class RawClient:
    """A client as the app sees it. While `answering`, it answers each ping."""

    def __init__(self, boards, token, answering):
        self.answering, self.messages, self.bytes, self.code = answering, [], 0, None
        self._inward = asyncio.Queue()
        self._inward.put_nowait({"type": "websocket.connect"})
        self.say({"type": "hello", "version": 1, "reads": 3, "token": token, "secret": "s" * 16})
        scope = {"type": "websocket", "path": "/boards/b", "headers": []}
        self.serving = asyncio.create_task(boards(scope, self._inward.get, self._send))

    def say(self, message):
        self._inward.put_nowait({"type": "websocket.receive", "text": json.dumps([message])})

    def got(self, type):
        return [message for message in self.messages if message["type"] == type]

    async def _send(self, event):
        self.code = event.get("code")
        self.bytes += len(event.get("text", ""))
        for message in json.loads(event.get("text", "[]")):
            self.messages.append(message)
            if message["type"] == "ping" and self.answering:
                self.say({"type": "pong", "token": message["token"]})


@asynccontextmanager
async def joined(answering, **limits):
    limits = Limits(**{"send_queue_bytes": QUEUE_BYTES, "idle_s": 0, **limits})
    async with BoardServer("memory://", limits=limits) as boards:
        info = await boards.create_board("Ideas", id="b", mode="open")
        client = RawClient(boards, info.invites["participant"], answering)
        await until(lambda: client.got("cursor"))
        async with boards.open("b", Identity("ann")) as ann:
            yield client, ann
    await client.serving


async def type_a_lot(board, edits):
    action = board.do(ops.CreateAction("Talk")).id
    for edit in range(edits):
        board.do(ops.EditText(action, str(edit).ljust(10_000, "x")))
        await board.synced()


async def test_a_client_that_falls_silent_is_dropped():
    async with joined(True, send_timeout_s=0.2) as (client, _):
        client.answering = False

        await until(lambda: client.code, 10)

        assert client.code == 4508


async def test_a_client_that_never_answers_a_ping_is_dropped():
    async with joined(False, send_timeout_s=0.2) as (client, _):
        await until(lambda: client.code, 10)

        assert (client.code, bool(client.got("ping"))) == (4508, True)


async def test_an_idle_client_that_answers_pings_stays():
    async with joined(True, send_timeout_s=0.2) as (client, _):
        await until(lambda: len(client.got("ping")) >= 4, 10)

        assert (client.code, client.got("refused")) == (None, [])


async def test_a_client_that_reads_is_sent_any_amount():
    async with joined(True) as (client, ann):
        await type_a_lot(ann, 100)
        await until(lambda: client.bytes > 20 * QUEUE_BYTES, 10)

        assert client.got("ping")
        assert client.code is None


async def test_a_client_that_stops_reading_is_sent_little_more_whatever_it_claims():
    async with joined(True) as (client, ann):
        client.answering = False
        for _ in range(4):
            await type_a_lot(ann, 4)
            client.say({"type": "pong", "token": "0" * 16})

        await until(lambda: client.code, 10)
        assert client.code == 4508
        assert client.bytes < 2 * QUEUE_BYTES


async def test_a_client_that_never_answers_a_ping_is_sent_a_bounded_amount():
    async with joined(False) as (client, ann):
        await type_a_lot(ann, 100)

        await until(lambda: client.code, 10)
        assert client.code == 4508
        assert QUEUE_BYTES < client.bytes < 2 * QUEUE_BYTES


async def test_a_client_that_is_slowed_cannot_pile_up_messages():
    async with joined(True, ops_per_s=0.001) as (client, _):
        for id in range(1, 40):
            client.say({"type": "sync", "id": id, "padding": "x" * 200_000})

        await until(lambda: client.code, 10)

        assert client.code == 4508


async def test_a_client_that_is_slowed_is_not_taken_for_silent():
    async with joined(True, ops_per_s=0.001, send_timeout_s=0.2) as (client, _):
        client.say({"type": "sync", "id": 1})

        await until(lambda: len(client.got("ping")) >= 4, 10)

        assert (client.code, client.got("done")) == (None, [])


async def test_the_python_client_answers_pings_and_so_is_never_dropped():
    async with BoardServer("memory://", limits=Limits(send_queue_bytes=QUEUE_BYTES)) as boards:
        token = (await boards.create_board("Ideas", id="b", mode="open")).invites["participant"]
        async with serving(boards) as url, connect(f"{url}/boards/b", token=token) as ann:
            events = ann.events()
            await type_a_lot(ann, 100)
            ann.do(ops.CreateAction("The end"))

        assert ("connection", True) not in [event async for event in events]
