"""The commonest deltas as flat rows, which cost half as much as nested maps to pack and to check.

| Delta | Row |
|---|---|
| one write to a field of `_ROW_FIELDS` | `(field, id, (lamport, actor, counter, value), covered)` |
| a new sticker | `("sticker", lamport, actor, counter, text, place, color)` |
| one vote | `("vote", dot, target)` |

`parse_state` is the oracle: a row is taken just when the state that it stands for would be.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..crdt.state import State, state_of
from .errors import from_validation
from .types import STRICT, Actor, Count, Covered, Dot, Entry, Value, check_order

Row: TypeAlias = tuple[Any, ...]

_ROW_FIELDS = frozenset(["text", "title", "color", "place", "group", "assignee", "done", "deleted"])
"""Part of the format: a write to any other field is stored as nested maps."""

_tuple: Any = tuple


def to_row(state: State) -> Row | None:
    """None for a state that has no row."""
    entities, fields, votes, tombstones = state
    if tombstones:
        return None
    if votes:
        return None if entities or fields or len(votes) > 1 else ("vote", *votes, *votes.values())
    if entities:
        return _sticker_row(state) if len(entities) == 1 else None
    if len(fields) == 1:
        [name] = fields
        if name in _ROW_FIELDS and len(registers := fields[name]) == 1:
            [id] = registers
            entries, covered = registers[id]
            if len(entries) == 1:
                return name, id, entries[0], covered
    return None


def _sticker_row(state: State) -> Row | None:
    [id], fields = state.entities, state.fields
    try:
        lamport, actor, counter, text = fields["text"][id][0][0]
        place, color = fields["place"][id][0][0][3], fields["color"][id][0][0][3]
    except LookupError:
        return None
    row = "sticker", lamport, actor, counter, text, place, color
    return row if tuple.__eq__(_new_sticker(row), state) else None


def from_row(raw: Any) -> State | None:
    """None for data that does not begin as a row does."""
    try:
        validate, build = _FORMS[raw[0]]
    except (LookupError, TypeError):
        return None
    try:
        return build(validate(raw))
    except ValidationError as error:
        raise from_validation("the delta", error) from None


def _write(row: Row) -> State:
    name, id, entry, covered = row
    register = (entry,), covered
    if len(covered) > 1:
        check_order(register)
    return state_of(({}, {name: {id: register}}, {}, {}))


def _new_sticker(row: Row) -> State:
    kind, lamport, actor, counter, text, place, color = row
    id = f"{actor}:{counter}"
    fields = {
        "text": {id: (((lamport, actor, counter, text),), ())},
        "place": {id: (((lamport, actor, counter, place),), ())},
        "color": {id: (((lamport, actor, counter, color),), ())},
    }
    return state_of(({id: (kind, lamport)}, fields, {}, {}))


def _vote(row: Row) -> State:
    return state_of(({}, {}, {row[1]: row[2]}, {}))


def _checker(*types: Any) -> Callable[[Any], Row]:
    return TypeAdapter(_tuple[Any, *types], config=STRICT).validator.validate_python


_FORMS: dict[str, tuple[Callable[[Any], Row], Callable[[Row], State]]] = {
    "vote": (_checker(Dot, Dot), _vote),
    "sticker": (_checker(Count, Actor, Count, Value, Value, Value), _new_sticker),
    **dict.fromkeys(_ROW_FIELDS, (_checker(Dot, Entry, Covered), _write)),
}
