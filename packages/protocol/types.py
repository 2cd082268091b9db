"""The pydantic types of a state. They check structure and size, and need no schema.

Whether a value suits its field is for the board's schema to say, when an operation is checked and
when a view is laid out.
"""

from operator import gt, lt
from typing import Annotated, Any, TypeAlias, TypeVar

import pydantic
from pydantic import ConfigDict, StringConstraints, TypeAdapter, ValidationError

from ..crdt.contributions import CONTRIBUTION_PREFIX
from ..crdt.fugue.value import TEXT_PREFIX, fault
from ..crdt.register import Register
from ..crdt.state import State, state_of
from ..crdt.values import (
    ACTOR_PATTERN,
    ADD_PATTERN,
    DOT_PATTERN,
    MAX_CHANGES,
    MAX_INT,
    MAX_ITEMS,
    MAX_KEY_LEN,
    MAX_TEXT_LEN,
    NAME_PATTERN,
)
from ..migrations.state import upgrade_texts
from .errors import NO_NUL, ProtocolError, from_validation

STRICT = ConfigDict(strict=True)


def matching(pattern: str) -> StringConstraints:
    return StringConstraints(pattern=f"^(?:{pattern})$")


def text_up_to(max_len: int) -> StringConstraints:
    return StringConstraints(max_length=max_len, pattern=NO_NUL)


Actor: TypeAlias = Annotated[str, matching(ACTOR_PATTERN)]
Dot: TypeAlias = Annotated[str, matching(DOT_PATTERN)]
Count: TypeAlias = Annotated[int, pydantic.Field(ge=1, le=MAX_INT)]
Index: TypeAlias = Annotated[int, pydantic.Field(ge=0, le=MAX_INT)]
SchemaName: TypeAlias = Annotated[str, matching(NAME_PATTERN)]
"""The name of a kind, a field or a phase."""
_FIELD_PATTERN = "[A-Za-z][A-Za-z0-9_.-]{0,63}"
FieldName: TypeAlias = Annotated[str, matching(_FIELD_PATTERN)]
FieldKey: TypeAlias = Annotated[
    str, matching(f"{_FIELD_PATTERN}|[{CONTRIBUTION_PREFIX}]{NAME_PATTERN}")
]
"""The key of a field's registers, or of its contributions."""

# A check stops at the first fault: a report of each would be far larger than the input.
_T = TypeVar("_T")
_FAIL_FAST = pydantic.Field(fail_fast=True)
Many: TypeAlias = Annotated[tuple[_T, ...], _FAIL_FAST]
ByDot: TypeAlias = Annotated[dict[Dot, _T], _FAIL_FAST]

_IN_ORDER = pydantic.Field(union_mode="left_to_right")
_Integer: TypeAlias = Annotated[int, pydantic.Field(ge=-MAX_INT, le=MAX_INT)]
_Item: TypeAlias = Annotated[
    Annotated[str, text_up_to(MAX_KEY_LEN)] | bool | _Integer | None, _IN_ORDER
]
_Items: TypeAlias = Annotated[Many[_Item], pydantic.Field(max_length=MAX_ITEMS)]
_Text: TypeAlias = Annotated[str, text_up_to(MAX_TEXT_LEN)]
_Plain: TypeAlias = Annotated[_Text | _Items | bool | _Integer | None, _IN_ORDER]
_ItemChanges: TypeAlias = Annotated[
    Many[tuple[bool, _Plain, Many[Annotated[str, matching(ADD_PATTERN)]]]],
    pydantic.Field(max_length=MAX_CHANGES),
]
Value: TypeAlias = Annotated[_Text | _Items | bool | _Integer | _ItemChanges | None, _IN_ORDER]

Caret: TypeAlias = tuple[Dot, SchemaName, Dot | None, Dot | None]
"""An entity, its text, and the characters that a selection starts and ends after."""

Entry: TypeAlias = tuple[Count, Actor, Count, Value]
Covered: TypeAlias = Many[tuple[Actor, Count]]
_Unvotes: TypeAlias = Annotated[Many[Dot], pydantic.Field(min_length=1)]
_Fields: TypeAlias = Annotated[dict[FieldKey, ByDot[tuple[Many[Entry], Covered]]], _FAIL_FAST]

TextKey: TypeAlias = Annotated[str, matching(TEXT_PREFIX + NAME_PATTERN)]
Typed: TypeAlias = Annotated[str, StringConstraints(pattern=NO_NUL)]
Side: TypeAlias = Annotated[int, pydantic.Field(ge=0, le=1)]
ActorOrNone: TypeAlias = Annotated[str, matching(f"|{ACTOR_PATTERN}")]
_Hook: TypeAlias = tuple[ActorOrNone, Index, Side]
_Characters: TypeAlias = tuple[
    Many[tuple[Actor, Count, Count, _Hook, Typed]],
    Many[tuple[Actor, Count, Count, Count, ActorOrNone]],
    Covered,
    Many[tuple[Actor, Count, Count, Typed]],
]
_validate_texts = TypeAdapter(
    Annotated[dict[TextKey, ByDot[_Characters]], _FAIL_FAST], config=STRICT
).validator.validate_python

_validate = TypeAdapter(
    tuple[ByDot[tuple[SchemaName, Count]], _Fields, ByDot[Dot], ByDot[_Unvotes]], config=STRICT
).validator.validate_python


def parse_state(raw: object) -> State:
    """Check decoded data, whose arrays are tuples, and make a state of it."""
    try:
        raw, texts = _texts_apart(raw)
        _, fields, _, tombstones = parts = _validate(raw)
    except ValidationError as error:
        raise from_validation("the state", error) from None
    for registers in fields.values():
        if not registers:
            raise ProtocolError("a field is listed without a register")
        for register in registers.values():
            if len(register[1]) > 1 or len(register[0]) != 1:
                check_order(register)
    if tombstones and not all(map(rising, tombstones.values())):
        raise ProtocolError("a vote's unvotes must be sorted and distinct")
    if texts:
        fields.update(texts)  # The check has made a new dict.
    return state_of(parts)


def _texts_apart(raw: Any) -> tuple[Any, dict[str, Any]]:
    """The data without its texts, and the texts, which are checked."""
    texts: dict[str, Any] = {}
    if isinstance(raw, tuple) and len(raw) == 4 and isinstance(fields := raw[1], dict):
        for key in fields:
            if type(key) is str and key[:1] == TEXT_PREFIX:
                texts[key] = upgrade_texts(fields[key])
    if not texts:
        return raw, texts
    texts, rest = _validate_texts(texts), dict(fields)
    for key, held in texts.items():
        if not held:
            raise ProtocolError("a field is listed without a text")
        for text in held.values():
            if found := fault(text):
                raise ProtocolError(found)
        del rest[key]
    return (raw[0], rest, raw[2], raw[3]), texts


def check_order(register: Register) -> None:
    """Equal registers must be equal tuples, so only one order is taken."""
    entries, covered = register
    if len(entries) > 1:
        stamps = [entry[:3] for entry in entries]
        if not all(map(gt, stamps, stamps[1:])) or len({s[1:] for s in stamps}) < len(stamps):
            raise ProtocolError("a register's entries must have distinct dots and falling stamps")
    if len(covered) > 1 and not rising([actor for actor, _ in covered]):
        raise ProtocolError("a register must list each covered actor once, in order")
    if not (entries or covered):
        raise ProtocolError("a register must not be empty")


def rising(items: Any) -> bool:
    return all(map(lt, items, items[1:]))
