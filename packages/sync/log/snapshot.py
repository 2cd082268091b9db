"""A board's state as bytes, so that a board opens without replaying its whole log."""

from collections import Counter
from collections.abc import Iterable

from ...crdt.doc import Doc
from ...crdt.dots import actor_of
from ...migrations.snapshot import Parts, upgrade_snapshot
from ...pacing import paced
from ...protocol.packing import pack, seal, unpack, unseal
from ...protocol.settings import Settings
from ...protocol.state_codec import decode_state, encode_state
from ..policy.access_list import AccessList, ClosedInvite
from ..refusal import Refusal
from .board_state import Binding, BoardState
from .entries import Base, Forget, Head, Record, check_link, stored_schema, to_entry
from .files import Upload
from .former_types import FormerTypes

SNAPSHOT_VERSION = 3
_MAGIC = b"dBS"

_AS_THEY_ARE = (
    "secret",
    "created_ms",
    "metadata",
    "sources",
    "phase",
    "timer_ends_ms",
    "timer_paused_ms",
    "current",
    "vote_resets",
    "archived",
    "deleted",
    "members",
    "idle_refusals",
    "is_resetting",
    "history_index",
    "needs_replay",
    "origins",
    "old_proofs",
    "voting_phase",
    "resumable_seq",
    "first_seq",
    "rewritten_seq",
)
_SETS = ("hidden", "attached", "sealed", "withheld", "typed_in_private", "private_removers")


def encode_snapshot(board: BoardState) -> bytes:
    actors, access = board.actors, board.access
    makers = set[str]().union(*actors.makers.values())
    users = {binding[:2]: None for binding in actors.bindings.values()}
    numbers = {user: number for number, user in enumerate(users)}
    parts = {name: getattr(board, name) for name in _AS_THEY_ARE}
    parts |= {name: sorted(getattr(board, name)) for name in _SETS}
    parts |= {
        "head": board.head,
        "settings": board.settings.model_dump(),
        "schema": board.stored_schema and board.stored_schema.data,
        "former_types": board.former_types.dump(),
        "invites": access.invites,
        "closed": access.closed,
        "came_by": access.came_by,
        "grants": access.grants,
        "bans": sorted(access.bans),
        "named": sorted(access.named),
        "forgetting": board.forgetting,
        # A user may have thousands of actors, so each user's id and name are stored once.
        "users": list(users),
        "actors": [
            (actor, numbers[user, name], counter, signed, actor in makers, actor in actors.authors)
            for actor, (user, name, counter, signed) in paced(actors.bindings.items())
        ],
        "forgotten": (actors.forgotten_counters, actors.forgotten_gaps, actors.old_answers),
        "uploads": board.uploads,
        "audiences": board.audiences.dump(),
        "lamport": board.doc.lamport,
        "state": encode_state(board.doc.state),
    }
    return seal(_MAGIC + bytes([SNAPSHOT_VERSION]), pack(parts))


def decode_snapshot(data: bytes, outline: bool = False) -> BoardState:
    """With `outline`, the board's content and its actors are left out, which is far quicker."""
    parts, board = _parts_of(data), BoardState()
    board.head, board.settings = Head(*parts["head"]), Settings(**parts["settings"])
    closed = {digest: ClosedInvite(*held) for digest, held in parts["closed"].items()}
    tables = parts["invites"], closed, parts["came_by"], parts["grants"]
    board.access = AccessList(parts["secret"], *tables, set(parts["bans"]), set(parts["named"]))
    board.former_types = FormerTypes.load(parts.get("former_types", ()))
    if not outline:
        _read_content(parts, board)
    board.adopt(parts["schema"] and stored_schema(parts["schema"]))
    if not outline:
        board.audiences.load(board, parts["audiences"])
    return board


def _parts_of(data: bytes) -> Parts:
    version = min(max(int.from_bytes(data[len(_MAGIC) :][:1]), 1), SNAPSHOT_VERSION)
    body = unseal(_MAGIC + bytes([version]), data, "a board's snapshot")
    return upgrade_snapshot(version, unpack(body))


def _read_content(parts: Parts, board: BoardState) -> None:
    for name in _AS_THEY_ARE:
        setattr(board, name, parts[name])
    for name in _SETS:
        setattr(board, name, set(parts[name]))
    board.forgetting = Forget(*parts["forgetting"]) if parts["forgetting"] else None
    board.uploads = {id: Upload(*upload) for id, upload in parts["uploads"].items()}
    board.doc = Doc(decode_state(parts["state"]))
    board.doc.lamport = parts["lamport"]

    actors = board.actors
    for actor, number, counter, signed, is_maker, is_author in paced(parts["actors"]):
        user, name = parts["users"][number]
        actors.bindings[actor] = Binding(user, name, counter, signed)
        if is_maker:
            actors.makers.setdefault(user, set()).add(actor)
        if is_author:
            actors.authors.add(actor)
    actors.forgotten_counters, actors.forgotten_gaps, answers = parts["forgotten"]
    actors.old_answers = {dot: refusal and Refusal(*refusal) for dot, refusal in answers.items()}
    board.votes_by_user = Counter(actors.bindings[actor_of(v)].user for v in board.doc.votes)


def replay(records: Iterable[Record], board: BoardState | None = None) -> BoardState:
    """Fold a log from its start, or on from `board`. Each record must be the chain's next link."""
    board = board or BoardState()
    for record in paced(records):
        check_link(record, board.head)
        entry = to_entry(record)
        if isinstance(entry.event, Base):
            board = decode_snapshot(entry.event.snapshot)
            board.needs_replay = False  # there is no earlier entry to replay
            board.head = record.head  # an erasure since then has given it another hash
        else:
            board.apply(entry, record.head)
    return board
