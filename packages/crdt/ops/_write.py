"""What the operations share: making an entity, and writing one of its fields."""

from collections.abc import Collection, Mapping
from typing import Any

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..register import EMPTY, overwrite
from ..state import State, state_of
from ..validity import check_creation, check_value, require

NEW: Id = "new"
"""Stands for the id of the entity that this same operation creates."""


def make(state: State, kind: str, values: Mapping[str, Any], clock: Clock) -> State:
    check_creation(state.entities.get, clock.schema, kind, values)
    actor, counter, lamport = clock
    id = f"{actor}:{counter}"
    fields = {}
    for name, value in values.items():
        fields[name] = {id: (((lamport, actor, counter, value),), ())}
    return state_of(({id: (kind, lamport)}, fields, {}, {}))


def put(
    state: State, id: Id, field: str, value: Any, clock: Clock, kinds: Collection[str] | None = None
) -> State:
    """Write a field of an entity of one of these kinds, or of any kind that has the field."""
    id = clock.dot if id == NEW else id
    return put_in(kind_of(state, id, clock, kinds), state, id, field, value, clock)


def put_in(kind: str, state: State, id: Id, field: str, value: Any, clock: Clock) -> State:
    """Write a field of an entity that is known to be of this kind."""
    fault = clock.schema.kinds[kind].plain_checks.get(field)
    if fault is None or fault(value):
        if value == NEW and field in clock.schema.kinds[kind].references:
            value = clock.dot
        check_value(state.entities.get, clock.schema, kind, field, value)
    seen = state.fields[field].get(id, EMPTY) if field in state.fields else EMPTY
    return state_of(
        (
            {},
            {field: {id: overwrite(seen, (clock.lamport, clock.actor, clock.counter, value))}},
            {},
            {},
        )
    )


def kind_of(state: State, id: Id, clock: Clock, kinds: Collection[str] | None = None) -> str:
    known = clock.schema.kinds
    birth = state.entities.get(id) if isinstance(id, str) else None
    if birth and birth[0] in known and (kinds is None or birth[0] in kinds):
        return birth[0]
    kind = require(
        state.entities.get, id, known if kinds is None else kinds, None if kinds else "entity"
    )
    raise InvalidOperation(f"{id!r} is of kind {kind}, which this board's type does not have")


def check_values(values: object) -> None:
    if not isinstance(values, Mapping):
        raise InvalidOperation(f"values must map fields to values, not be {type(values).__name__}")
