"""One connection, as the server core knows it."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...crdt.dots import Id
from ...protocol.client_messages import Hello, Question, Sync
from ...protocol.server_messages import RefusalMessage
from ...protocol.settings import Role
from ...protocol.types import Caret
from ..identity import Credentials
from ..policy.hooks import AuthorizationResult
from .effects import Connection
from .submission import Submission

Message: TypeAlias = Submission | Hello | Sync | Question | RefusalMessage
"""A refusal stands for a message that could not be read. It is queued to keep the order."""


class Claim(NamedTuple):
    """Identifies an HTTP request: `actor` comes from its key, and `counters` from its body."""

    actor: str
    counters: range


@dataclass(eq=False, slots=True)
class Session:
    connection: Connection
    who: Credentials
    is_old: bool
    """The peer is a client of release 0.1, which knows no schema."""
    is_listed: bool = True
    """False for a bot, which the others are not shown."""
    claim: Claim | None = None
    """Only an HTTP request has a claim. Such a peer is not welcomed, and gets only its answers."""
    role: Role | None = None
    """None until the peer has been welcomed."""
    closed: bool = False
    """The server has closed the connection, so its waiting messages are dropped."""
    editing: Id | None = None
    data: str | None = None
    caret: Caret | None = None
    shown: tuple[Id | None, Caret | None] = None, None
    """`editing` and `caret` as the others are told them. Each is None if it must stay secret."""
    backlog: int = 0
    """The size in bytes of the peer's messages that are not decided yet."""
    parked: list["Waiting"] = field(default_factory=list)
    """The peer's messages that wait, in order, while the host is asked about the first."""
    results: dict[Id, AuthorizationResult] = field(default_factory=dict)


class Waiting(NamedTuple):
    peer: Session
    message: Message
    size: int
