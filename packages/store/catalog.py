"""Makes boards in a store."""

import re
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..crdt.schema.parts import ROLES
from ..crdt.state import State
from ..crdt.values import MAX_INT
from ..errors import DotboardError
from ..protocol.errors import ProtocolError
from ..protocol.limits import MAX_METADATA
from ..protocol.packing import unpack
from ..protocol.settings import BOARD_ID_PATTERN, Mode, Role, Settings, name_fault
from ..schema import Schema, SchemaError
from ..schema.builtin import mode_of
from ..sync.log.creation import first_records
from ..sync.log.entries import START, Metadata, Sources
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
    metadata: Metadata = field(default_factory=dict, compare=False)
    created_ms: int = field(default=0, compare=False)
    changed_ms: int = field(default=0, compare=False)
    """When its log last grew. Both times are the server's, in milliseconds since 1970."""
    archived: bool = field(default=False, compare=False)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def is_board_id(id: object) -> bool:
    return isinstance(id, str) and re.fullmatch(BOARD_ID_PATTERN, id) is not None


def settings_for(schema: Schema, **given: Any) -> Settings:
    """The settings of a new board of this type. What is None has the type's default."""
    if not isinstance(schema, Schema):
        raise SchemaError(f"schema must be a Schema, not {type(schema).__name__}")
    shows_authors = schema.private_phase is None and not given.get("anonymous")
    usual: dict[str, Any] = {"mode": mode_of(schema), "show_authors": shows_authors}
    # Where votes are cast in some phases only, totals that show meanwhile would sway the voters.
    # The ballot needs a later phase in which to open.
    takes_votes = list(map(schema.takes_votes, schema.phases))
    usual["secret_ballot"] = any(takes_votes) and not takes_votes[-1]
    return Settings(**usual | {name: value for name, value in given.items() if value is not None})


def checked_metadata(metadata: Metadata | None) -> Metadata:
    if not isinstance(metadata, Mapping | None):
        raise ProtocolError(f"metadata must be a dict, not {type(metadata).__name__}")
    if len(metadata := dict(metadata or {})) > MAX_METADATA:
        raise ProtocolError(f"metadata may have {MAX_METADATA} keys at most", "too_large")
    for key, value in metadata.items():
        if fault := name_fault(key):
            raise ProtocolError(f"a key of metadata {fault}")
        if not (isinstance(value, int) and abs(value) <= MAX_INT) and (fault := name_fault(value)):
            raise ProtocolError(
                f"metadata {key!r} is no integer below 2^53 or boolean, so it {fault}"
            )
    return metadata


def create_board(
    store: Store,
    settings: Settings,
    id: str | None = None,
    deltas: Iterable[State] = (),
    schema: Schema | None = None,
    metadata: Metadata | None = None,
    sources: Sources | None = None,
    invites: Mapping[Role, str] | None = None,
    at_ms: int | None = None,
) -> BoardInfo:
    """The board is made whole, with these operations in it, or not at all.

    A role that is not in `invites` gets a random token.
    """
    id = secrets.token_hex(6) if id is None else id
    if not is_board_id(id):
        raise ProtocolError(
            "a board's id must be 1 to 64 of A-Z a-z 0-9 _ - and, after the first, ."
        )
    tokens = {role: secrets.token_hex(16) for role in (schema.all_roles if schema else ROLES)}
    tokens.update(invites or {})
    labels, at_ms = checked_metadata(metadata), at_ms or now_ms()
    records = first_records(
        settings, tokens, secrets.token_bytes(32), at_ms, deltas, schema, labels, sources
    )
    if not store.append(id, START, records):
        raise BoardExists(f"there is a board {id!r} already")
    mode = unpack(records[0].summary or b"")["mode"]
    return BoardInfo(id, settings.title, mode, tokens, labels, at_ms, at_ms)
