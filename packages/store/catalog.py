"""Makes boards in a store, and lists them."""

import re
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..crdt.state import State
from ..errors import DotboardError
from ..protocol.errors import ProtocolError
from ..protocol.packing import unpack
from ..protocol.settings import BOARD_ID_PATTERN, ROLES, Mode, Role, Settings
from ..schema import Schema, SchemaError
from ..schema.builtin import mode_of
from ..sync.genesis import genesis
from ..sync.log import START
from .base import Store


class BoardExists(DotboardError, ValueError):
    """The store has a board of that id already."""


@dataclass(frozen=True, slots=True)
class BoardInfo:
    id: str
    title: str
    mode: Mode
    invites: Mapping[Role, str] = field(default_factory=dict, repr=False)
    """A token for each role. Only a new board's info has them: a store keeps their hashes."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def is_board_id(id: object) -> bool:
    return isinstance(id, str) and re.fullmatch(BOARD_ID_PATTERN, id) is not None


def settings_for(schema: Schema, **given: Any) -> Settings:
    """The settings of a new board of this type. What is None has the type's default."""
    if not isinstance(schema, Schema):
        raise SchemaError(f"schema must be a Schema, not {type(schema).__name__}")
    usual: dict[str, Any] = {"mode": mode_of(schema), "show_authors": schema.private_phase is None}
    return Settings(**usual | {name: value for name, value in given.items() if value is not None})


def create_board(
    store: Store,
    settings: Settings,
    id: str | None = None,
    deltas: Iterable[State] = (),
    schema: Schema | None = None,
) -> BoardInfo:
    """The board is made whole, with these operations in it, or not at all."""
    id = secrets.token_hex(6) if id is None else id
    if not is_board_id(id):
        raise ProtocolError(
            "a board's id must be 1 to 64 of A-Z a-z 0-9 _ - and, after the first, ."
        )
    tokens = {role: secrets.token_hex(16) for role in ROLES}
    records = genesis(settings, tokens, secrets.token_bytes(32), now_ms(), deltas, schema)
    if not store.append(id, START, records):
        raise BoardExists(f"there is a board {id!r} already")
    return BoardInfo(id, settings.title, unpack(records[0].summary or b"")["mode"], tokens)


def list_boards(store: Store) -> list[BoardInfo]:
    summaries = {id: unpack(summary) for id, summary in store.summaries().items()}
    return [BoardInfo(id, summary["title"], summary["mode"]) for id, summary in summaries.items()]
