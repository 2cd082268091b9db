"""The commonest deltas as flat rows, which cost half as much as nested maps to pack and to check.

A row begins with a string, and its length says which of these it is:

| Delta | Row |
|---|---|
| one vote | `(dot, target)` |
| one write | `(field, id, (lamport, actor, counter, value), covered)` |
| one creation | `(kind, lamport, actor, counter, {field: value})` |
| a first removal of one range | `(key, id, actor, counter, range's actor, counter and length)` |
| one insertion in a text | `(key, id, actor, counter, hook's actor, counter and side, text)` |

`parse_state` is the oracle: a row is taken just when the state that it stands for would be.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import pydantic
from pydantic import TypeAdapter, ValidationError

from ..crdt.dots import Id
from ..crdt.fugue.value import START, TEXT_PREFIX, fault
from ..crdt.state import State, state_of
from ..crdt.values import MAX_INT
from .errors import ProtocolError, from_validation
from .types import (
    STRICT,
    Actor,
    ActorOrNone,
    Count,
    Covered,
    Dot,
    Entry,
    FieldKey,
    Index,
    SchemaName,
    Side,
    TextKey,
    Typed,
    Value,
    check_order,
)

Row: TypeAlias = tuple[Any, ...]

SHORT_TEXT = 1_000
"""Part of the format: a state with a longer run is stored as compressed columns."""

_tuple: Any = tuple


def to_row(state: State) -> Row | None:
    """None for a state that has no row."""
    entities, fields, votes, tombstones = state
    if tombstones:
        return None
    if votes:
        return None if entities or fields or len(votes) > 1 else (*votes, *votes.values())
    if entities:
        return _creation_row(state) if len(entities) == 1 else None
    if len(fields) != 1:
        return None
    [key] = fields
    if len(table := fields[key]) != 1:
        return None
    [id] = table
    if key[:1] != TEXT_PREFIX:
        entries, covered = table[id]
        return (key, id, entries[0], covered) if len(entries) == 1 else None
    runs, removals, marks, kept = table[id]
    if len(runs) == 1 and not (removals or marks):
        [(actor, counter, _, hook, text)] = runs
        return (key, id, actor, counter, *hook, text) if len(text) <= SHORT_TEXT else None
    if len(removals) == len(marks) == 1 and not (runs or kept):
        return (
            (key, id, *marks[0], *removals[0][:3]) if removals[0][3:] == (1, marks[0][0]) else None
        )
    return None


def _creation_row(state: State) -> Row | None:
    """None unless the state is one entity with first values, all written under the entity's dot."""
    [(id, (kind, lamport))], fields = state.entities.items(), state.fields
    values = {}
    for name in sorted(fields):
        table = fields[name]
        if len(table) != 1 or id not in table or name[:1] == TEXT_PREFIX:
            return None
        entries, covered = table[id]
        if covered or len(entries) != 1:
            return None
        at, actor, counter, values[name] = entries[0]
        if at != lamport or id != f"{actor}:{counter}":
            return None
    return (kind, lamport, actor, counter, values) if values else None


def is_row(raw: object) -> bool:
    return type(raw) is tuple and len(raw) in _FORMS and type(raw[0]) is str


def from_row(raw: Row) -> State:
    validate, build = _FORMS[len(raw)]
    try:
        return build(validate(raw))
    except ValidationError as error:
        raise from_validation("the delta", error) from None


def _vote(row: Row) -> State:
    return state_of(({}, {}, {row[0]: row[1]}, {}))


def _write(row: Row) -> State:
    name, id, entry, covered = row
    register = (entry,), covered
    if len(covered) > 1:
        check_order(register)
    return state_of(({}, {name: {id: register}}, {}, {}))


def _creation(row: Row) -> State:
    kind, lamport, actor, counter, values = row
    id, fields = f"{actor}:{counter}", {}
    for name, value in values.items():
        fields[name] = {id: (((lamport, actor, counter, value),), ())}
    return state_of(({id: (kind, lamport)}, fields, {}, {}))


def _removal(row: Row) -> State:
    key, id, actor, counter, owner, at, length = row
    text = (), ((owner, at, length, 1, actor),), ((actor, counter),), ()
    return _text(key, id, text, is_sound=at + length - 1 <= MAX_INT)


def _insertion(row: Row) -> State:
    key, id, actor, counter, neighbour, at, side, typed = row
    hook = neighbour, at, side
    is_sound = ((neighbour and at) or hook == START) and 0 < len(typed) <= MAX_INT + 1 - counter
    return _text(key, id, (((actor, counter, len(typed), hook, typed),), (), (), ()), is_sound)


def _text(key: str, id: Id, text: Any, is_sound: bool) -> State:
    if not is_sound:
        raise ProtocolError(fault(text) or "a run must not be empty")
    return state_of(({}, {key: {id: text}}, {}, {}))


def _checker(*types: Any) -> Callable[[Any], Row]:
    return TypeAdapter(_tuple[*types], config=STRICT).validator.validate_python


_Values: TypeAlias = Annotated[dict[FieldKey, Value], pydantic.Field(fail_fast=True)]

_FORMS: dict[int, tuple[Callable[[Any], Row], Callable[[Row], State]]] = {
    2: (_checker(Dot, Dot), _vote),
    4: (_checker(FieldKey, Dot, Entry, Covered), _write),
    5: (_checker(SchemaName, Count, Actor, Count, _Values), _creation),
    7: (_checker(TextKey, Dot, Actor, Count, Actor, Count, Count), _removal),
    8: (_checker(TextKey, Dot, Actor, Count, ActorOrNone, Index, Side, Typed), _insertion),
}
