"""What a client may say. The meaning of each message is in docs/spec/protocol.md.

An operation's delta and a command's body are checked apart from their envelope, so that a bad one
is refused under its own dot and its neighbours go on.
"""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError, from_json
from typing_extensions import TypedDict

from ..crdt.validity import MAX_WRITES
from ..crdt.values import MAX_INT
from .commands import Command
from .errors import ProtocolError, from_validation
from .limits import (
    MAX_ACTIVITY,
    MAX_HITS,
    MAX_NEIGHBOURS,
    MAX_PRESENCE_BYTES,
    MAX_QUERY_LEN,
    MAX_TOKEN_LEN,
    PROTOCOL_VERSION,
    READS,
)
from .settings import Name
from .types import STRICT, Caret, Count, Dot, FieldName, Index, Many, SchemaName, matching

Token: TypeAlias = Annotated[str, Field(max_length=MAX_TOKEN_LEN)]
Secret: TypeAlias = Annotated[str, Field(min_length=16, max_length=200)]
Resume: TypeAlias = tuple[Count, Annotated[str, matching("[0-9a-f]{16}")]]
"""A sequence number in a board's log, and a hash that proves the history up to there."""


class Hello(TypedDict):
    type: Literal["hello"]
    version: int
    token: NotRequired[Token | None]
    secret: NotRequired[Secret | None]
    name: NotRequired[Name | None]
    user: NotRequired[Name | None]
    resume: NotRequired[Resume | None]
    role: NotRequired[SchemaName | None]
    """The role for which the copy at `resume` was sent, on a board that has rules to read."""
    reads: NotRequired[Count]
    snapshot: NotRequired[bool]
    presence: NotRequired[bool]
    compact: NotRequired[bool]


DraftMark: TypeAlias = Literal["unfinished", "withdrawn"]
"""Says that a later operation, also made in private, goes on to change the same entity."""


class Op(TypedDict):
    type: Literal["op"]
    dot: Dot
    delta: Any
    draft: NotRequired[DraftMark]
    finished: NotRequired[Annotated[Many[Dot], Field(max_length=MAX_WRITES)]]
    signed: NotRequired[bool]
    """It was made while the board showed authors. Other work is never attributed."""
    before_reveal: NotRequired[bool]
    """It was made before the client heard of the reveal."""
    undo: NotRequired[bool]
    """It was made by undo or redo, so a wording in it keeps its first author."""
    more: NotRequired[bool]
    """The next operation belongs to the same transaction."""
    version: NotRequired[str]
    """That of the last step of an upgrade whose names the delta has."""


class CommandMessage(TypedDict):
    type: Literal["command"]
    dot: Dot
    command: Any


class Editing(TypedDict):
    type: Literal["editing"]
    entity: Dot | None


def _small_json(text: str) -> str:
    if len(text.encode()) > MAX_PRESENCE_BYTES:
        raise PydanticCustomError("too_long", f"it may be {MAX_PRESENCE_BYTES:,} bytes at most")
    from_json(text, allow_inf_nan=False)
    return text


class Share(TypedDict):
    """`data` is JSON text, so that both codecs carry it alike, and its size is easy to check."""

    type: Literal["share"]
    data: Annotated[str, AfterValidator(_small_json)] | None


class CaretMessage(TypedDict):
    type: Literal["caret"]
    caret: Caret | None


class Sync(TypedDict):
    type: Literal["sync"]
    id: Count


class Search(TypedDict):
    type: Literal["search"]
    id: Count
    query: Annotated[str, Field(max_length=MAX_QUERY_LEN)]
    limit: NotRequired[Annotated[int, Field(ge=1, le=MAX_HITS)]]
    neighbours: NotRequired[Annotated[int, Field(ge=0, le=MAX_NEIGHBOURS)]]


class SuggestGroups(TypedDict):
    type: Literal["suggest_groups"]
    id: Count


class Members(TypedDict):
    type: Literal["members"]
    id: Count


class NameOf(TypedDict):
    type: Literal["name_of"]
    id: Count
    user: Name


class ClosedRoles(TypedDict):
    type: Literal["closed_roles"]
    id: Count


class History(TypedDict):
    type: Literal["history"]
    id: Count
    entity: Dot
    field: NotRequired[FieldName | None]
    after: NotRequired[Annotated[int, Field(ge=0, le=MAX_INT)]]


class StateAt(TypedDict):
    """It has `seq` or `at_ms`."""

    type: Literal["state_at"]
    id: Count
    seq: NotRequired[Index | None]
    at_ms: NotRequired[Index | None]


class ActivityQuestion(TypedDict):
    type: Literal["activity"]
    id: Count
    entity: NotRequired[Dot | None]
    entities: NotRequired[Annotated[tuple[Dot, ...], Field(max_length=MAX_ACTIVITY)]]
    before: NotRequired[Index | None]
    limit: NotRequired[Annotated[int, Field(ge=1, le=MAX_ACTIVITY)]]


Question: TypeAlias = (
    Search | SuggestGroups | Members | NameOf | ClosedRoles | History | StateAt | ActivityQuestion
)
ClientMessage: TypeAlias = Op | CommandMessage | Editing | Share | CaretMessage | Sync | Question

_HELLO = TypeAdapter(Hello | None, config=STRICT)
_MESSAGE: TypeAdapter[ClientMessage] = TypeAdapter(
    Annotated[ClientMessage, Field(discriminator="type")], config=STRICT
)
_COMMAND: TypeAdapter[Command] = TypeAdapter(Command)


def parse_hello(raw: object) -> Hello:
    if not (isinstance(raw, dict) and raw.get("type") == "hello"):
        raise ProtocolError("the first message must be a hello")
    if raw.get("version") != PROTOCOL_VERSION:
        message = f"this server speaks version {PROTOCOL_VERSION} of the protocol"
        raise ProtocolError(message, "unsupported_version")
    hello: Hello = _parse(_HELLO, raw, "the hello")
    if hello.get("reads", 0) < READS:
        message = "this client is too old for the server: upgrade it, and its work is then sent"
        raise ProtocolError(message, "unsupported_version")
    return hello


def parse_message(raw: object) -> ClientMessage:
    message: ClientMessage = _parse(_MESSAGE, raw, "the message")
    if message["type"] == "state_at" and (message.get("seq") is None) == (
        message.get("at_ms") is None
    ):
        raise ProtocolError("state_at takes either seq or at_ms")
    return message


def parse_command(raw: object) -> Command:
    command: Command = _parse(_COMMAND, raw, "the command", tag="name")
    return command


def _parse(schema: TypeAdapter[Any], raw: object, what: str, tag: str = "type") -> Any:
    # pydantic takes the repr of a tag that it doesn't know, and a deep one overflows the stack.
    if isinstance(raw, dict) and not isinstance(raw.get(tag), str):
        raise ProtocolError(f"{what} must have a string as its {tag}")
    try:
        return schema.validator.validate_python(raw)
    except ValidationError as error:
        raise from_validation(what, error) from None
