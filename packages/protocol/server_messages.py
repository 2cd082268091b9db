"""What a server may say. A client passes over types and keys that it doesn't know."""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias, get_args

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from .client_messages import Resume
from .errors import ProtocolError, from_validation
from .settings import Phase, Role
from .types import STRICT, Actor, Caret, Dot

Reason: TypeAlias = Literal[
    "invalid_shape",
    "too_large",
    "forbidden",
    "stale_dot",
    "dot_reused",
    "invalid_stamp",
    "unjustified_supersede",
    "unknown_target",
    "wrong_phase",
    "irreversible_phase",
    "vote_limit",
    "not_own_vote",
    "limit",
    "cycle",
    "withdrawn",
    "transaction",
    "archived",
    "forgotten",
    "unavailable",
]
"""Why a message was refused."""

CLOSE_CODES = {
    "invalid_shape": 4400,
    "unauthorized": 4401,
    "revoked": 4403,
    "unknown_board": 4404,
    "wrong_user": 4409,
    "board_deleted": 4410,
    "too_large": 4413,
    "unsupported_version": 4426,
    "unavailable": 4503,
    "too_slow": 4508,
}
"""Why a connection ends. From `RETRY_FROM` up, the client should come back."""
RETRY_FROM = 4500


class Welcome(TypedDict):
    type: Literal["welcome"]
    user: str
    actors: tuple[Actor, ...]
    snapshot: bool
    history_lost: bool
    now_ms: int
    schema: dict[str, Any]
    steps: NotRequired[tuple[Any, ...]]
    """With a snapshot: the steps of the board's upgrades, by which a client translates its work."""
    forgotten: NotRequired[bool]
    answered: NotRequired[dict[Actor, int]]
    """The last counter of each of the user's actors, after a loss on a board with rules to read."""


class Upgraded(TypedDict):
    type: Literal["schema"]
    schema: dict[str, Any]


class Status(TypedDict):
    type: Literal["status"]
    settings: dict[str, Any]
    phase: Phase | None
    timer_ends_ms: int | None
    archived: NotRequired[bool]
    timer_paused_ms: NotRequired[int]
    current: NotRequired[Dot]
    vote_resets: NotRequired[int]


class Ballot(TypedDict):
    """How many votes stand in all, and from how many people, while a secret ballot hides them."""

    type: Literal["ballot"]
    cast: int | None
    voters: int | None


class YourRole(TypedDict):
    type: Literal["role"]
    role: Role


class YourActor(TypedDict):
    type: Literal["actor"]
    actor: Actor


class Authors(TypedDict):
    type: Literal["authors"]
    names: dict[Actor, str]


class Privacy(TypedDict):
    """The user's entities that are private, or no longer are, if the phase alone does not tell."""

    type: Literal["privacy"]
    ids: tuple[Dot, ...]
    private: bool


class Delta(TypedDict):
    type: Literal["delta"]
    delta: Any


class Drop(TypedDict):
    """The user may no longer read these entities and votes. Like a delta, it waits for a cursor."""

    type: Literal["drop"]
    ids: tuple[Dot, ...]


class Cursor(TypedDict):
    type: Literal["cursor"]
    resume: Resume


class Ack(TypedDict):
    type: Literal["ack"]
    dot: Dot


class RefusalMessage(TypedDict):
    """Names the operation's or command's dot, the question's id, or neither if it had none."""

    type: Literal["refused"]
    dot: NotRequired[Dot]
    id: NotRequired[int]
    reason: str
    message: str


class Item(TypedDict):
    type: Literal["item"]
    id: int
    item: Any


class Done(TypedDict):
    type: Literal["done"]
    id: int


class Attendee(TypedDict):
    user: str
    name: str
    role: Role
    editing: tuple[Dot, ...]
    data: NotRequired[str]
    carets: NotRequired[tuple[Caret, ...]]


class Presence(TypedDict):
    type: Literal["presence"]
    people: tuple[Attendee, ...]


class Ping(TypedDict):
    type: Literal["ping"]
    token: str


class Closing(TypedDict):
    type: Literal["closing"]
    reason: str
    message: str
    retry: bool


ServerMessage: TypeAlias = (
    Welcome
    | Upgraded
    | Status
    | Ballot
    | YourRole
    | YourActor
    | Authors
    | Privacy
    | Delta
    | Drop
    | Cursor
    | Ack
    | RefusalMessage
    | Item
    | Done
    | Presence
    | Ping
    | Closing
)

_TYPES = {get_args(kind.__annotations__["type"])[0] for kind in get_args(ServerMessage)}
_MESSAGE: TypeAdapter[ServerMessage] = TypeAdapter(
    Annotated[ServerMessage, Field(discriminator="type")], config=STRICT
)


def closing(reason: str, message: str) -> Closing:
    retry = CLOSE_CODES[reason] >= RETRY_FROM
    return {"type": "closing", "reason": reason, "message": message, "retry": retry}


def parse_server_message(raw: object) -> ServerMessage | None:
    """None for a type of message that a later server has added."""
    if not (isinstance(raw, dict) and isinstance(raw.get("type"), str)):
        raise ProtocolError("a message must be a map with a type")
    if raw["type"] not in _TYPES:
        return None
    try:
        message: ServerMessage = _MESSAGE.validator.validate_python(raw)
    except ValidationError as error:
        raise from_validation("the server's message", error) from None
    return message
