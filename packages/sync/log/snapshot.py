"""A ledger as bytes, so that a board opens without replaying its whole log."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...crdt.doc import Doc
from ...crdt.dots import actor_of
from ...pacing import paced
from ...protocol.packing import pack, seal, unpack, unseal
from ...protocol.settings import Role, Settings
from ...protocol.state_codec import decode_state, encode_state
from ..policy.permissions import Refusal
from .actors import Binding
from .board_state import BoardState
from .entries import Base, Forget, Head, Record, check_link, stored_schema, to_entry

_HEADER = b"dBS\x02"
_OLD_HEADER = b"dBS\x01"  # release 0.1 wrote this one
_AS_THEY_ARE = (
    "secret",
    "created_ms",
    "metadata",
    "sources",
    "phase",
    "timer_ends_ms",
    "archived",
    "deleted",
    "is_resetting",
    "timer_paused_ms",
    "current",
    "members",
    "invites",
    "grants",
    "trails",
    "has_trails",
    "refusals",
    "resumable_seq",
    "first_seq",
    "rewritten_seq",
)
_SETS = ("hidden", "attached", "sealed")


def encode_snapshot(board: BoardState) -> bytes:
    actors = board.actors
    parts = {name: getattr(board, name) for name in _AS_THEY_ARE}
    parts |= {name: sorted(getattr(board, name)) for name in _SETS}
    parts |= {
        "head": board.head,
        "settings": board.settings.model_dump(),
        "schema": board.stored_schema and board.stored_schema.data,
        "forgetting": board.forgetting,
        "actors": actors.bindings,
        "makers": sorted(set[str]().union(*actors.makers.values())),
        "authors": sorted(actors.authors),
        "forgotten": (actors.forgotten_counters, actors.forgotten_gaps, actors.old_answers),
        "lamport": board.doc.lamport,
        "state": encode_state(board.doc.state),
    }
    return seal(_HEADER, pack(parts))


def _parts_of(data: bytes) -> Any:
    header = _OLD_HEADER if data[:4] == _OLD_HEADER else _HEADER
    return unpack(unseal(header, data, "a board's snapshot"))


def access_in(data: bytes) -> tuple[Head, dict[str, Role], dict[str, Role | None]]:
    """A snapshot's head, invites and grants. Its state is not decoded."""
    parts = _parts_of(data)
    return Head(*parts["head"]), parts["invites"], parts["grants"]


def decode_snapshot(data: bytes) -> BoardState:
    parts = _parts_of(data)
    board = BoardState()
    board.has_trails = False
    for name in parts.keys() & _AS_THEY_ARE:
        setattr(board, name, parts[name])
    for name in parts.keys() & _SETS:
        setattr(board, name, set(parts[name]))
    board.head = Head(*parts["head"])
    board.resumable_seq = parts.get("resumable_seq", board.head.seq)
    board.settings = Settings(**parts["settings"])
    board.forgetting = Forget(*parts["forgetting"]) if parts.get("forgetting") else None
    board.doc = Doc(decode_state(parts["state"]))
    board.doc.lamport = parts["lamport"]
    board.adopt(stored_schema(parts["schema"]) if parts.get("schema") else None)

    actors = board.actors
    actors.bindings = {
        actor: Binding(*binding) for actor, binding in paced(parts["actors"].items())
    }
    actors.authors = set(parts.get("authors", parts.get("writers")))
    for actor in parts.get("makers", actors.bindings):
        actors.makers.setdefault(actors.bindings[actor].user, set()).add(actor)
    actors.forgotten_counters, actors.forgotten_gaps, answers = parts.get("forgotten", ({}, {}, {}))
    actors.old_answers = {dot: refusal and Refusal(*refusal) for dot, refusal in answers.items()}
    board.votes_cast = Counter(actors.bindings[actor_of(v)].user for v in board.doc.votes)
    return board


def replay(records: Iterable[Record], board: BoardState | None = None) -> BoardState:
    """Fold a log from its start, or on from `ledger`. Each record must be the chain's next link."""
    board = board or BoardState()
    for record in paced(records):
        check_link(record, board.head)
        entry = to_entry(record)
        if isinstance(entry.event, Base):
            board = decode_snapshot(entry.event.snapshot)
            board.head = record.head  # an erasure since then has given it another hash
        else:
            board.apply(entry, record.head)
    return board
