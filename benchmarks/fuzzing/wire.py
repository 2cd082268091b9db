"""A client's frame, through a room to the log and on to another client."""

from functools import cache
from itertools import count
from typing import Any

import msgpack

from dotboard.crdt import Replica, materialize
from dotboard.crdt.retro.view import view_of
from dotboard.protocol import ProtocolError, commands
from dotboard.protocol.client_messages import parse_hello
from dotboard.protocol.frames import decode_client_frame, decode_frame
from dotboard.protocol.limits import READS
from dotboard.protocol.packing import pack
from dotboard.protocol.settings import Settings
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import load_board, run_job
from dotboard.sync.client.client import Client
from dotboard.sync.log.board_state import BoardState
from dotboard.sync.log.creation import first_records
from dotboard.sync.log.entries import START, Record
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot, replay
from dotboard.sync.policy.audience import Reader
from dotboard.sync.policy.identity import Credentials, from_invite
from dotboard.sync.room.effects import Ask, Close, Send
from dotboard.sync.room.room import Room
from tests.crdt.samples import OPENING, SAMPLES, SPLICES, STICKER, opened

_HELLO = {"type": "hello", "version": 1, "reads": READS, "secret": "s" * 16, "name": "Bob"}
_COMMANDS = [
    commands.SetPhase(phase="vote"),
    commands.StartTimer(seconds=60),
    commands.StopTimer(),
    commands.ResetVotes(),
    commands.Configure(title="T", columns=["start", "stop", "continue", "later"], vote_limit=1),
    commands.Configure(show_authors=True, fields=["x.size", "x.at", "x.due", "x.new"]),
    commands.Grant(user="watcher", role="participant"),
    commands.AddInvite(role="viewer", digest="0" * 64, replace=True),
    commands.RevokeInvites(role="owner"),
    commands.DeleteBoard(),
]
_QUESTIONS = [
    {"type": "editing", "entity": STICKER},
    {"type": "sync", "id": 1},
    {"type": "search", "id": 2, "query": "deploy", "limit": 3, "neighbours": 1},
    {"type": "history", "id": 3, "entity": STICKER, "field": "text", "after": 0},
    {"type": "state_at", "id": 4, "seq": 3},
]


def seeds() -> list[Any]:
    bob = Replica("bob", opened().state)
    edits = [
        {"type": "op", "dot": c.id, "delta": c.delta} for c in map(bob.do, [*SAMPLES, *SPLICES])
    ]
    commanded = [
        {"type": "command", "dot": f"boss:{number}", "command": command.model_dump()}
        for number, command in enumerate(_COMMANDS, 1)
    ]
    owner = _HELLO | {"token": "owner"}
    frames = [[owner, message] for message in (*edits, *commanded, *_QUESTIONS)]
    frames += [
        [owner, edits[0], commanded[0], *edits[at : at + 4]] for at in range(0, len(edits), 4)
    ]
    frames += [[_HELLO | {"token": role}, edits[0], commanded[0]] for role in ("viewer", "guest")]
    drafts = [edit | {"draft": "unfinished", "finished": [STICKER]} for edit in edits[-2:]]
    frames += [[owner | {"snapshot": True}, commanded[0], *drafts]]
    frames += [[owner, *edits[-6:], *_QUESTIONS]]
    frames += [[owner | {"resume": (3, "0" * 16), "user": None}, *_QUESTIONS]]
    return [msgpack.unpackb(pack(frame)) for frame in frames]


def check(data: bytes, text: bool) -> None:
    """The frame opens a connection, and then comes again as a later frame, which is a resend."""
    frame = data.decode(errors="replace") if text else data
    records, board_state = _board("retro" if len(data) % 2 else "open")
    store, room = MemoryStore(), Room(board_state.copy())
    store.append("board", START, records)
    watcher = Client(map("watcher{}".format, count()).__next__)
    [greeting] = decode_frame(watcher.hello(None, None, None))
    room.join("watcher", parse_hello(greeting), Credentials("watcher", "", "viewer"))
    try:
        hello, first_frame = parse_hello(decode_client_frame(frame)[0]), frame
    except ProtocolError as error:
        pack(str(error))
        hello, first_frame = parse_hello(_HELLO | {"token": "owner"}), None
    who = from_invite("board", hello.get("token"), hello.get("secret") or "", hello.get("name"))
    room.join("sender", hello, who, frame=first_frame)
    _serve(room, store, watcher, text)
    room.receive("sender", frame)
    _serve(room, store, watcher, text)

    if room.board.head != board_state.head and sum(data) % 4 == 0:  # this costs more than the rest
        snapshot = encode_snapshot(room.board)
        assert encode_snapshot(load_board(store, "board")[0]) == snapshot
        assert encode_snapshot(decode_snapshot(snapshot)) == snapshot
        if not watcher.closing:
            visible = materialize(
                room.board.state_for(Reader("watcher", "viewer")), schema=room.board.schema
            )
            assert view_of(watcher.doc) == visible


def _serve(room: Room, store: MemoryStore, watcher: Client, text: bool) -> None:
    while room.has_work:
        if job := room.step(0):
            room.finish(run_job(store, "board", job))
    room.announce_presence()
    for effect in room.drain():
        if isinstance(effect, Close) and effect.connection == "watcher":
            watcher.closing = effect.message
        elif not isinstance(effect, Ask | Close):
            for parcel in [effect.parcel] if isinstance(effect, Send) else effect.parcels:
                for frame in parcel.frames(text):
                    sent = frame.encode() if text else frame  # as the socket would
                    if effect.connection == "watcher":
                        watcher.receive(sent.decode() if text else sent)


@cache
def _board(mode: str) -> tuple[list[Record], BoardState]:
    ann, board_state = Replica("ann"), BoardState()
    settings = Settings(mode=mode, fields=("x.size", "x.at", "x.due"))
    tokens = {"owner": "owner", "participant": "guest", "viewer": "viewer"}
    records = first_records(
        settings, tokens, b"secret", 0, [ann.do(params).delta for params in OPENING]
    )
    for record in records:
        replay([record], board_state)
    return records, board_state
