"""One connection, as the server core knows it."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..crdt.dots import Id
from ..protocol.client_messages import Hello, Question, Sync
from ..protocol.server_messages import RefusalMessage
from ..protocol.settings import Role
from ..protocol.types import Caret
from .effects import Connection
from .hooks import Verdict
from .identity import Credentials
from .submission import Submission

Message: TypeAlias = Submission | Hello | Sync | Question | RefusalMessage
"""A refusal is the answer to something that could not be read, which waits for its turn too."""


class Claim(NamedTuple):
    """An idempotency key as an actor, and a request's content as the counters that it takes."""

    actor: str
    counters: range


@dataclass(eq=False, slots=True)
class Peer:
    connection: Connection
    who: Credentials
    is_old: bool
    """It is a client of release 0.1, which knows no schema."""
    is_listed: bool = True
    """False for a bot, which the others are not shown."""
    claim: Claim | None = None
    """Only an HTTP request has one. It is never welcomed, and is sent nothing but its answers."""
    role: Role | None = None
    """None until it has been welcomed."""
    closed: bool = False
    """What it still has waiting is dropped."""
    editing: Id | None = None
    data: str | None = None
    caret: Caret | None = None
    shown: tuple[Id | None, Caret | None] = None, None
    """As much of those two as the others are told."""
    backlog: int = 0
    """The bytes that it has sent and that still wait for their turn."""
    parked: list["Waiting"] = field(default_factory=list)
    """Its messages that wait, in order, while the host is asked about the first."""
    verdicts: dict[Id, Verdict] = field(default_factory=dict)


class Waiting(NamedTuple):
    peer: Peer
    message: Message
    size: int
