"""The items with which a server answers a question about history or about members."""

from typing import Any, NamedTuple

from ..crdt.values import to_json
from .settings import Role


class Revision(NamedTuple):
    """A value that a field was given."""

    seq: int
    at_ms: int
    """When the server took it, in milliseconds since 1970."""
    field: str
    value: Any
    author: str | None
    """The writer's name, where the board shows authors."""


def length_of(value: Any) -> int:
    """What a revision's stored value counts for `MAX_HISTORY_LEN`."""
    return len(value if isinstance(value, str) else to_json(value))


class Member(NamedTuple):
    user: str
    name: str
    role: Role | None
    """The role that the owner has granted. None leaves it to their invite, or to the host."""
    shut_out: bool
    invited_as: Role | None
    """The role of the invite that they came by, if the board knows of one."""
