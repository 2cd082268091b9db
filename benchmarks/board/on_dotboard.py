"""The workload on dotboard, through its public API, and through the client behind `Board`."""

from functools import cache
from typing import Any, Self

from dotboard import crdt, protocol
from dotboard.protocol.frames import Frame, Parcel
from dotboard.sync.client.client import Client

from ..other_release import module_of
from .workload import COLUMNS, GROUPS, Op, Shown


def actor(writer: int) -> str:
    """As long as the actor that a client draws."""
    return f"Kq3vX9mZ{writer:04}"


@cache
def group_id(number: int) -> str:
    """Writer 0 makes the groups and then the stickers, so their dots are known to all."""
    return f"{actor(0)}:{number + 1}"


@cache
def sticker_id(number: int) -> str:
    return group_id(GROUPS + number)


def params_of(op: Op, ops: Any = crdt.ops) -> crdt.ops.Params:
    kind, number, value = op
    if kind == "place":
        return ops.Move(sticker_id(number), tuple(value.split("/")))
    if kind == "text":
        return ops.EditText(sticker_id(number), value)
    if kind == "create":
        return ops.CreateSticker(value["text"], tuple(value["place"].split("/")), value["color"])
    if kind == "vote":
        return ops.Vote(sticker_id(number))
    if kind == "color":
        return ops.SetColor(sticker_id(number), value)
    if kind == "group":
        return ops.SetGroup(sticker_id(number), group_id(value))
    if kind == "deleted":
        return (ops.Delete if value else ops.Restore)(sticker_id(number))
    return ops.CreateGroup(value["title"], tuple(value["place"].split("/")))


class Dotboard:
    def __init__(
        self, writer: int = 0, snapshot: bytes | None = None, release: str | None = None
    ) -> None:
        """`release` is the folder of another release, which then does the work."""
        self.release = release
        self.crdt = module_of(release, "crdt") if release else crdt
        self.protocol = module_of(release, "protocol") if release else protocol
        state = self.protocol.decode_state(snapshot) if snapshot else None
        self.replica = self.crdt.Replica(actor(writer), state)

    def do(self, op: Op) -> bytes:
        return self.protocol.encode_state(self.replica.do(params_of(op, self.crdt.ops)).delta)

    def receive(self, update: bytes) -> None:
        self.replica.apply(self.protocol.decode_state(update))

    def receive_all(self, updates: list[bytes]) -> None:
        for update in updates:
            self.receive(update)

    def fork(self, writer: int) -> Self:
        twin = type(self)(release=self.release)
        twin.replica = self.crdt.Replica(actor(writer), self.replica.state)
        return twin

    def watch(self, as_value: bool) -> None:
        """A replica keeps its view up to date once it has been read, and always as a value."""
        self.read()

    def save(self) -> bytes:
        return self.protocol.encode_state(self.replica.state)

    def read(self) -> crdt.View:
        return self.replica.view()

    def read_all(self) -> object:
        """A view may make its items only when they are asked for, so this asks for each."""
        return [list(items) for items in self.read().columns.values()]

    def shown(self) -> Shown:
        """The workload's groups are only labels, so each sticker goes back to its own place."""
        board: Shown = {column: [] for column in COLUMNS}
        for note in self.read().stickers.values():
            column, position = note.place
            group = _number(note.group) if note.group else None
            number = _number(note.id) - GROUPS
            board[column].append((position, number, note.text, note.color, group, note.votes))
        return {column: sorted(rows) for column, rows in board.items()}


class DotboardClient(Dotboard):
    """What a connected `Board` does with a server's frame, less the socket and the outbox file."""

    def __init__(self) -> None:
        self.client = Client(lambda: actor(1))

    @staticmethod
    def frame(seq: int, update: bytes) -> Frame:
        """The frame in which a server passes one operation on."""
        delta = {"type": "delta", "delta": protocol.decode_state(update)}
        cursor = {"type": "cursor", "resume": (seq, f"{seq:016x}")}
        return Parcel([delta, cursor]).frames(compact=True)[0]

    def receive(self, update: Frame) -> None:
        self.client.receive(update)
        self.client.drain()

    def read(self) -> crdt.View:
        return self.client.view()


def _number(id: str) -> int:
    return int(id.partition(":")[2]) - 1
