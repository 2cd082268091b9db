"""The commonest deltas as flat rows, which cost half as much as nested maps to pack and to check.

| Delta | Row |
|---|---|
| one write to a field of `_ROW_FIELDS` | `(field, id, (lamport, actor, counter, value), covered)` |
| a new sticker | `("sticker", lamport, actor, counter, text, place, color)` |
| one vote | `("vote", dot, target)` |
| one insertion in a text | `(key, id, actor, counter, hook's actor, counter and side, text)` |
| one removed range | `(key, id, actor, counter, range's actor, counter and length)` |

`parse_state` is the oracle: a row is taken just when the state that it stands for would be.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..crdt.doc import Doc
from ..crdt.dots import Id
from ..crdt.fugue.value import START, TEXT_PREFIX, fault
from ..crdt.state import State, state_of
from ..crdt.values import MAX_INT
from .errors import ProtocolError, from_validation
from .types import (
    STRICT,
    Actor,
    Count,
    Covered,
    Dot,
    Entry,
    HookActor,
    Index,
    Side,
    TextKey,
    Typed,
    Value,
    check_order,
)

Row: TypeAlias = tuple[Any, ...]

_ROW_FIELDS = frozenset(["text", "title", "color", "place", "group", "assignee", "done", "deleted"])
"""Part of the format: a write to any other field is stored as nested maps."""

SHORT_TEXT = 1_000
"""Part of the format: a state with a longer run is stored as compressed columns."""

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
        elif name[0] == TEXT_PREFIX and len(texts := fields[name]) == 1:
            [(id, (runs, removed, marks))] = texts.items()
            if len(runs) == 1 and not (removed or marks):
                [(actor, counter, _, hook, text)] = runs
                return (name, id, actor, counter, *hook, text) if len(text) <= SHORT_TEXT else None
            if len(removed) == len(marks) == 1 and not runs:
                return name, id, *marks[0], *removed[0]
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


def join_row(doc: Doc, raw: Any) -> set[Id] | None:
    """`engine.join(from_row(raw))`, or None where `from_row` gives None."""
    try:
        validate, build = _FORMS[raw[0]]
    except (LookupError, TypeError):
        return None
    try:
        row = validate(raw)
    except ValidationError as error:
        raise from_validation("the delta", error) from None
    if build is _write and len(row[3]) < 2:
        return doc.join_write(row[0], row[1], ((row[2],), row[3]))
    return doc.join(build(row))


def from_text_row(raw: Row) -> State:
    try:
        if len(raw) == 8:
            key, id, actor, counter, neighbour, at, side, typed = _check_insertion(raw)
            hook = neighbour, at, side
            text: Any = ((actor, counter, len(typed), hook, typed),), (), ()
            is_sound = (neighbour and at) or hook == START
            is_sound = is_sound and 0 < len(typed) <= MAX_INT + 1 - counter
        else:
            key, id, actor, counter, owner, at, length = _check_removal(raw)
            text = (), ((owner, at, length),), ((actor, counter),)
            is_sound = at + length - 1 <= MAX_INT
    except ValidationError as error:
        raise from_validation("the delta", error) from None
    if not is_sound:
        raise ProtocolError(fault(text) or "a run must not be empty")
    return state_of(({}, {key: {id: text}}, {}, {}))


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
    return TypeAdapter(_tuple[*types], config=STRICT).validator.validate_python


_check_insertion = _checker(TextKey, Dot, Actor, Count, HookActor, Index, Side, Typed)
_check_removal = _checker(TextKey, Dot, Actor, Count, Actor, Count, Count)

_FORMS: dict[str, tuple[Callable[[Any], Row], Callable[[Row], State]]] = {
    "vote": (_checker(Any, Dot, Dot), _vote),
    "sticker": (_checker(Any, Count, Actor, Count, Value, Value, Value), _new_sticker),
    **dict.fromkeys(_ROW_FIELDS, (_checker(Any, Dot, Entry, Covered), _write)),
}
