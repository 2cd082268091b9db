"""One connection to a room, and its inbox."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypedDict

from ...crdt.dots import Id
from ...protocol.client_messages import (
    CaretMessage,
    CommandMessage,
    Editing,
    Hello,
    Op,
    Question,
    Share,
    Sync,
    parse_message,
)
from ...protocol.errors import ProtocolError
from ...protocol.frames import Frame, decode_client_frame
from ...protocol.limits import MAX_TRANSACTION_BYTES, MAX_TRANSACTION_OPERATIONS
from ...protocol.server_messages import RefusalMessage, ServerMessage
from ...protocol.settings import Role
from ...protocol.types import Caret
from ..log.board_state import BoardState
from ..policy.audience import Reader
from ..policy.hooks import AuthorizationResult
from ..policy.identity import Credentials
from ..refusal import refusal_for

Connection: TypeAlias = Hashable
"""Whatever the driver knows a connection by."""


class Transaction(TypedDict):
    """The operations of a transaction, once all have come. `dot` is that of the first."""

    type: Literal["transaction"]
    dot: Id
    operations: Sequence[Op | RefusalMessage]


Message: TypeAlias = Op | Transaction | CommandMessage | Sync | Question | RefusalMessage
"""A message that gets an answer. A refusal stands in for one that could not be read or made."""
Presence: TypeAlias = Editing | CaretMessage | Share

_OVERHEAD_BYTES = 64  # about what even the smallest frame or message takes while it waits
# A client counts only the deltas. Here each message counts with its share of its frame.
_MAX_GATHERED_BYTES = 2 * MAX_TRANSACTION_BYTES
_EMPTY: deque[Any] = deque(maxlen=0)  # idle inboxes share it, as even an empty deque is large


class RateLimit(Protocol):
    """How a driver slows a client down. A cost is counted in messages."""

    def is_due(self) -> bool:
        """Whether the next frame may be read. If not, the driver calls `Room.wake` later."""

    def charge(self, cost: float) -> None: ...


class Claim(NamedTuple):
    """Identifies an HTTP request: `actor` comes from its key, and `counters` from its body."""

    actor: str
    counters: range
    is_overtaken: Callable[[BoardState, Id], bool] | None = None
    """Is asked just before each operation. If it says yes, the rest is dropped and not logged."""


class Received(NamedTuple):
    session: "Session"
    message: Message | Presence
    size: int


@dataclass(eq=False, slots=True)
class Session:
    connection: Connection
    who: Credentials
    rate_limit: RateLimit | None = None
    hello: Hello | None = None
    claim: Claim | None = None
    """An HTTP request has a claim in place of a hello. It gets nothing but its own answers."""
    role: Role | None = None
    """None until the client has been welcomed."""
    reader: Reader = field(default_factory=Reader)
    """The user in that role."""
    told: dict[str, ServerMessage] = field(default_factory=dict)
    """The last message of each type that differs by reader, on a board with rules to read."""
    closed: bool = False
    """The server has closed the connection, so its waiting messages are dropped."""

    inbox: deque[Frame | Received] = field(default_factory=lambda: _EMPTY)
    """What the client has sent, in order. A frame stays undecoded until its turn comes."""
    inbox_bytes: int = 0
    skips_hello: bool = False
    """The first frame in the inbox begins with the hello, which has been read already."""
    is_paused: bool = False
    """The inbox waits for the welcome, or for the host's `authorize`."""
    authorizations: dict[Id, AuthorizationResult] = field(default_factory=dict)
    gathered: list[Op] = field(default_factory=list)
    """The start of a transaction. It is dropped if the connection ends, and is then sent again."""
    gathered_bytes: int = 0

    editing: Id | None = None
    data: str | None = None
    caret: Caret | None = None
    shown: tuple[Id | None, Caret | None] = None, None
    """`editing` and `caret` as the others are told them. Each is None if it must stay secret."""

    @property
    def is_listed(self) -> bool:
        """False for a bot, which the others are not shown."""
        return bool(self.hello and self.hello.get("presence", True))

    def put(self, item: Frame | Received, first: bool = False) -> None:
        self.inbox_bytes += _size(item)
        if self.inbox is _EMPTY:
            self.inbox = deque()
        if first:
            self.inbox.appendleft(item)
        else:
            self.inbox.append(item)

    def take(self) -> Received | None:
        """The next message. None if there is none, or if it must wait."""
        while self.inbox and not (self.is_paused or self.closed):
            is_frame = not isinstance(self.inbox[0], Received)
            if is_frame and self.rate_limit and not self.rate_limit.is_due():
                break
            item = self.inbox.popleft()
            self.inbox_bytes -= _size(item)
            if isinstance(item, Received):
                return item
            for received in reversed(self._decode(item)):
                self.put(received, first=True)
        self.inbox = self.inbox or _EMPTY
        return None

    def gather(self, received: Received) -> Received | None:
        """The message, or the transaction that it ends. None if more of a transaction must come.

        Raises `ProtocolError` for a transaction that no client would send.
        """
        message, size = received.message, self.gathered_bytes + received.size
        if not (self.gathered or message.get("more")):
            return received
        if message["type"] != "op":
            raise ProtocolError("a transaction may hold nothing but operations")
        if len(self.gathered) == MAX_TRANSACTION_OPERATIONS or size > _MAX_GATHERED_BYTES:
            most = f"{MAX_TRANSACTION_OPERATIONS:,} operations and {MAX_TRANSACTION_BYTES:,} bytes"
            raise ProtocolError(f"a transaction may hold {most} at most", "too_large")
        self.gathered.append(message)
        self.gathered_bytes = size
        if message.get("more"):
            return None
        operations, self.gathered, self.gathered_bytes = self.gathered, [], 0
        return Received(self, transaction_of(operations), size)

    def _decode(self, frame: Frame) -> list[Received]:
        skipped, self.skips_hello = int(self.skips_hello), False
        try:
            messages = list(map(_read, decode_client_frame(frame)[skipped:]))
        except ProtocolError as error:
            messages = [_unreadable(error, None)]
        self.charge(max(skipped + len(messages), len(frame) / 1024))
        return [Received(self, message, len(frame) // len(messages)) for message in messages]

    def charge(self, cost: float) -> None:
        if self.rate_limit:
            self.rate_limit.charge(cost)


def transaction_of(operations: Sequence[Op | RefusalMessage]) -> Transaction:
    return {"type": "transaction", "dot": operations[0]["dot"], "operations": operations}


def _read(raw: Any) -> Message | Presence:
    try:
        return parse_message(raw)
    except ProtocolError as error:
        return _unreadable(error, raw)


def _unreadable(error: ProtocolError, raw: object) -> RefusalMessage:
    reason, message = refusal_for(error)
    refused: RefusalMessage = {"type": "refused", "reason": reason, "message": message}
    if isinstance(raw, dict) and type(raw.get("id")) is int and 0 < raw["id"] < 2**53:
        refused["id"] = raw["id"]
    return refused


def _size(item: Frame | Received) -> int:
    return _OVERHEAD_BYTES + (item.size if isinstance(item, Received) else len(item))
