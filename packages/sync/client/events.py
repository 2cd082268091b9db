"""What the client core tells its application."""

from typing import Any, Literal, NamedTuple

from ...crdt.anchors import Anchor
from ...crdt.dots import Id
from ...crdt.ops import Params
from ...errors import DotboardError
from ...protocol.settings import Role
from ..refusal import Refusal


class OutboxFull(DotboardError):
    """Too many operations await an answer or a dismissal. Nothing was changed."""


class Rejection(NamedTuple):
    """An operation that the server refused. Its params hold whatever was typed."""

    id: Id
    params: Params
    reason: str
    message: str


class _Person(NamedTuple):
    user: str
    name: str
    role: Role
    editing: tuple[Id, ...]
    """Empty while the board hides its authors."""


class Person(_Person):
    data: Any = None
    """What the person has shared with `set_presence`."""
    carets: tuple[tuple[Anchor, Anchor], ...] = ()
    """Where the person's selection starts and ends, on each connection that has set one."""

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, data={self.data!r}, carets={self.carets!r})"

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, other) is True and all(
            getattr(self, name) == getattr(other, name, getattr(self, name))
            for name in ("data", "carets")
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)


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
