"""What a client tells its application."""

from typing import Any, Literal, NamedTuple

from ...crdt.anchors import Anchor
from ...crdt.dots import Id
from ...crdt.ops import Params
from ...protocol.settings import Role
from ..refusal import Refusal


class Rejection(NamedTuple):
    """An operation that the server refused. Its params hold whatever was typed."""

    id: Id
    params: Params
    reason: str
    message: str


class Person(NamedTuple):
    user: str
    name: str
    role: Role
    editing: tuple[Id, ...]
    """Empty while the board hides its authors."""
    data: Any = None
    """What the person has shared with `set_presence`."""
    carets: tuple[tuple[Anchor, Anchor], ...] = ()
    """Where the person's selection starts and ends, on each connection that has set one."""


class Event(NamedTuple):
    """Something that happened to a board. docs/client.md says what value each kind has."""

    kind: Literal[
        "change",
        "rejection",
        "phase",
        "settings",
        "schema",
        "timer",
        "current",
        "archived",
        "ballot",
        "role",
        "presence",
        "connection",
        "history_lost",
        "outbox",
    ]
    value: Any


class Reply(NamedTuple):
    """The answer to a command or a question."""

    key: Id | int
    items: list[Any]
    refusal: Refusal | None
