"""Clients that speak each server's wire on a bare socket, to leave the machine to the server."""

import base64
import io
import secrets
import socket
import struct
from collections.abc import Hashable, Iterator
from functools import lru_cache

import msgpack

from dotboard.crdt import Replica, ops
from dotboard.protocol.frames import decode_frame

PATIENCE_S = 60
_BINARY, _CLOSE, _PING, _PONG = 0x82, 0x88, 0x89, 0x8A
_HAS_ORIGIN, _VALUES, _ARRAY = 0x80, 8, 117  # in an update of Yjs


class Speaker:
    """Just enough of a WebSocket client. A subclass names each edit by a key of its own choice."""

    def __init__(self, port: int, board: str, token: str) -> None:
        self.board, self.stickers, self.is_in, self.bytes_read = board, [], False, 0
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        key = base64.b64encode(secrets.token_bytes(16)).decode()
        self.socket.sendall(
            f"GET /boards/{board} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {key}\r\n\r\n".encode()
        )
        head = self.socket.recv(4096, socket.MSG_PEEK).partition(b"\r\n\r\n")[0]
        assert self.socket.recv(len(head) + 4).startswith(b"HTTP/1.1 101")
        self.socket.settimeout(None)  # a timeout would cost each read another system call
        self._unread = b""
        self.greet(token)

    def greet(self, token: str) -> None:
        raise NotImplementedError

    def create(self, text: str) -> Hashable:
        raise NotImplementedError

    def write(self, sticker: str, field: str, value: object) -> Hashable:
        raise NotImplementedError

    def edits_in(self, frame: bytes) -> Iterator[Hashable]:
        """The keys of the edits that a frame delivers. It also sets `is_in`."""
        raise NotImplementedError

    def send(self, data: bytes, opcode: int = _BINARY) -> None:
        size = bytes([0x80 | len(data)]) if len(data) < 126 else struct.pack("!BH", 0xFE, len(data))
        self.socket.sendall(bytes([opcode]) + size + bytes(4) + data)  # a mask of zeros

    def read(self) -> Iterator[Hashable]:
        if not (new := self.socket.recv(65_536)):
            raise ConnectionError("the server dropped a client")
        self.bytes_read += len(new)
        data, at = self._unread + new, 0
        while len(data) - at >= 2:
            start = at + {126: 4, 127: 10}.get(data[at + 1], 2)
            end = start + (int.from_bytes(data[at + 2 : start]) or data[at + 1])
            if end > len(data):
                break
            if data[at] == _PING:
                self.send(data[start:end], _PONG)
            elif data[at] != _CLOSE:
                yield from self.edits_in(data[start:end])
            at = end
        self._unread = data[at:]


class ToDotboard(Speaker):
    asks = {"reads": 3, "compact": True}
    _WRITES = {"text": ops.EditText, "place": ops.Move, "color": ops.SetColor}

    def __init__(self, port: int, board: str, token: str) -> None:
        self._replica = Replica(secrets.token_urlsafe(9))
        super().__init__(port, board, token)

    def greet(self, token: str) -> None:
        hello = {"type": "hello", "version": 1, "token": token, "secret": secrets.token_hex(16)}
        self.send(msgpack.packb([hello | self.asks]))

    def create(self, text: str) -> Hashable:
        self.stickers.append(self._do(ops.CreateSticker(text, self._replica.place("stop"))))
        return self.stickers[-1]

    def write(self, sticker: str, field: str, value: object) -> Hashable:
        return self._do(self._WRITES[field](sticker, value))

    def _do(self, params: ops.Params) -> str:
        dot, delta = self._replica.do(params)
        self.send(msgpack.packb([{"type": "op", "dot": dot, "delta": delta}]))
        return dot

    def edits_in(self, frame: bytes) -> Iterator[Hashable]:
        for message in _messages_in(frame):
            if message["type"] == "delta":
                for entries, _ in next(iter(message["delta"][1].values())).values():
                    yield f"{entries[0][1]}:{entries[0][2]}"
            elif message["type"] == "cursor":
                self.is_in = True
            elif message["type"] == "ping":
                self.send(msgpack.packb([{"type": "pong", "token": message["token"]}]))
            elif message["type"] in ("refused", "closing"):
                raise AssertionError(message)


class ToRelay(ToDotboard):
    def greet(self, token: str) -> None:
        pass

    def edits_in(self, frame: bytes) -> Iterator[Hashable]:
        if self.is_in:
            yield msgpack.unpackb(frame)[0]["dot"]
        self.is_in = True


class ToHocuspocus(Speaker):
    """Each field is a root map of a Yjs document. A frame starts with the document's name."""

    _AUTHENTICATE, _ASK_FOR_ALL = b"\x02\x00\x00", b"\x00\x00\x01\x00"
    _ALL, _UPDATE = b"\x00\x01", b"\x00\x02"
    _later_items: set[tuple[int, int]] = set()
    """An edit is known by its first item. These are the others, of all clients."""

    def greet(self, token: str) -> None:
        import pycrdt  # here, so that the other servers need no `bench` extra

        self._name = bytes([len(self.board)]) + self.board.encode()
        self._doc = pycrdt.Doc(client_id=2**31 + secrets.randbits(31))  # Yjs draws 32 bits
        fields = ("text", "place", "color")
        self._maps = {field: self._doc.get(field, type=pycrdt.Map) for field in fields}
        self._updates: list[bytes] = []
        self._doc.observe(lambda event: self._updates.append(event.update))
        self._with_length = pycrdt.write_message
        self.send(self._name + self._AUTHENTICATE)
        self.send(self._name + self._ASK_FOR_ALL)

    def create(self, text: str) -> Hashable:
        self.stickers.append(secrets.token_urlsafe(9))
        with self._doc.transaction():
            for field, value in {"text": text, "place": ["stop", "a0"], "color": "pink"}.items():
                self._maps[field][self.stickers[-1]] = value
        return self._send_update()

    def write(self, sticker: str, field: str, value: object) -> Hashable:
        self._maps[field][sticker] = list(value) if isinstance(value, tuple) else value
        return self._send_update()

    def _send_update(self) -> Hashable:
        update = self._with_length(self._updates.pop())
        self.send(self._name + self._UPDATE + update)
        first, *others = _item_ids(update)
        self._later_items.update(others)
        return first

    def edits_in(self, frame: bytes) -> Iterator[Hashable]:
        body = frame[len(self._name) :]
        if body.startswith(self._UPDATE):
            yield from (id for id in _item_ids(body[2:]) if id not in self._later_items)
        self.is_in |= body.startswith(self._ALL)


# A board's clients get the same frames, and a slow client would count against the server.
_messages_in = lru_cache(256)(decode_frame)


@lru_cache(256)
def _item_ids(update: bytes) -> list[tuple[int, int]]:
    """The client and the clock of each item in an update, into which Hocuspocus may merge many.

    It reads only what these clients write: strings, and arrays of them, in root maps.
    """
    data, ids = io.BytesIO(update), []

    def number() -> int:
        value = shift = 0
        while (byte := data.read(1)[0]) > 127:
            value, shift = value | (byte & 127) << shift, shift + 7
        return value | byte << shift

    def skip_value() -> None:
        if number() == _ARRAY:
            for _ in range(number()):
                skip_value()
        else:
            data.read(number())

    number()  # the update's length
    for _ in range(number()):
        items, client, clock = number(), number(), number()
        for _ in range(items):
            if (info := data.read(1)[0]) & _HAS_ORIGIN:
                number(), number()
            else:  # It names its map and its key.
                number(), data.read(number()), data.read(number())
            ids.append((client, clock))
            length = number()
            for _ in range(length if info & 31 == _VALUES else 0):
                skip_value()
            clock += length
    return ids
