"""A client that speaks the protocol by hand, and so costs little and keeps to no window."""

import secrets
from itertools import count

import msgpack
from websockets.asyncio.client import connect

from dotboard.crdt import Replica, ops


class Wire:
    @classmethod
    async def open(cls, url: str, token: str, secret: str = "", **hello) -> "Wire":
        """Say hello, and read up to the end of the answer."""
        self = cls()
        self.secret, self.resume, self.size = secret or secrets.token_hex(12), None, 0
        self._ids = count(1)
        self.socket = await connect(
            url, proxy=None, compression=None, max_size=None, ping_interval=None, open_timeout=120
        )
        login = {"token": token, "secret": self.secret}
        await self.send({"type": "hello", "version": 1, "reads": 3, **login, **hello})
        await self.until("cursor", "closing")
        return self

    async def send(self, *messages: dict) -> None:
        await self.socket.send(msgpack.packb(messages))

    async def until(self, *types: str, times: int = 1) -> list[dict]:
        """The next messages of these types. A frame that has none is not decoded."""
        found, marks = [], [msgpack.packb(type) for type in (*types, "cursor", "ping")]
        while len(found) < times:
            frame = await self.socket.recv()
            self.size += len(frame)
            for message in msgpack.unpackb(frame) if any(m in frame for m in marks) else ():
                self.resume = message.get("resume", self.resume)
                found += [message] if message["type"] in types else []
                if message["type"] == "ping":
                    await self.send({"type": "pong", "token": message["token"]})
        return found

    async def do(self, messages: list[dict], per_frame: int = 500) -> list[dict]:
        answers = []
        for at in range(0, len(messages), per_frame):
            await self.send(*(some := messages[at : at + per_frame]))
            answers += await self.until("ack", "refused", times=len(some))
        return answers

    async def must_do(self, messages: list[dict], per_frame: int = 500) -> None:
        refused = [a for a in await self.do(messages, per_frame) if a["type"] != "ack"]
        assert not refused, refused[0]

    async def ask(self, type: str, **question) -> None:
        await self.send({"type": type, "id": next(self._ids), **question})
        [last] = await self.until("done", "refused")
        assert last["type"] == "done", last

    def drop(self) -> None:
        self.socket.transport.abort()


def op(dot: str, delta) -> dict:
    return {"type": "op", "dot": dot, "delta": delta}


def creation(actor: str, counter: int, text: str) -> dict:
    def register(value):
        return {dot: [[[1, actor, counter, value]], []]}

    dot, values = f"{actor}:{counter}", {"text": text, "color": "yellow", "place": ["stop", "V"]}
    fields = {name: register(value) for name, value in values.items()}
    return op(dot, [{dot: ["sticker", 1]}, fields, {}, {}])


def edit(actor: str, counter: int, id: str, text: str, lamport: int, replaces=()) -> dict:
    register = [[[lamport, actor, counter, text]], list(replaces)]
    return op(f"{actor}:{counter}", [{}, {"text": {id: register}}, {}, {}])


def typing(actor: str, counter: int, id: str, text: str, hook) -> dict:
    run = [actor, counter, len(text), hook, text]
    return op(f"{actor}:{counter}", [{}, {"~notes": {id: [[run], [], [], []]}}, {}, {}])


def removal(actor: str, counter: int, id: str, typed: int) -> dict:
    """Removes the character that the same actor typed with the counter `typed`."""
    text = [[], [[actor, typed, 1, 1, actor]], [[actor, counter]], []]
    return op(f"{actor}:{counter}", [{}, {"~notes": {id: text}}, {}, {}])


def command(dot: str, name: str, **arguments) -> dict:
    return {"type": "command", "dot": dot, "command": {"name": name, **arguments}}


def stickers(number: int) -> list:
    """Deltas for a new board. The ids are `seed:1` and so on."""
    seed = Replica("seed")
    return [
        seed.do(ops.CreateSticker(f"Sticker {n} on deploys", ("stop", f"{n:06d}1"))).delta
        for n in range(number)
    ]
