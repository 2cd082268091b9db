"""Performs an operation: one of `ops`, or a pure function of the user's own."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from .dots import Clock
from .errors import InvalidOperation
from .operation import check_contributions, check_operation, read_operation
from .operations.base import OPERATIONS, BaseParams, not_an_operation
from .register import Register, live
from .schema.model import Schema
from .state import State, holds_text, register_of
from .validity import check_limits

Perform: TypeAlias = Callable[[State, Any, Any], State]
"""A pure function `(state, params, clock) -> delta`."""
Doable: TypeAlias = BaseParams | Perform
Replacing: TypeAlias = Collection[Any] | Mapping[str, Collection[Any]]
"""One field's variants, or the `variants` of an entity, which has them by field."""


def perform(state: State, params: Doable, clock: Clock, argument: Any = None) -> State:
    """The operation's delta. If `params` is a function, it is called with `argument`."""
    if built_in := OPERATIONS.get(type(params)):
        if argument is not None:
            raise InvalidOperation("only a function takes an argument: pass `replacing` by name")
        return built_in(state, params, clock)
    if isinstance(params, type) or not callable(params):
        raise not_an_operation(params)
    return _checked(params(state, argument, clock), state, clock)


def _checked(delta: object, state: State, clock: Clock) -> State:
    """Check a function's delta as a server would, before anything has changed."""
    if not isinstance(delta, State):
        raise InvalidOperation(f"an operation must return a State, not {type(delta).__name__}")
    if delta.votes or delta.tombstones:
        raise InvalidOperation("a vote cannot be part of an operation of your own: use ops.Vote")
    if holds_text(delta):
        raise InvalidOperation("a splice cannot be part of an operation of your own: use Splice")
    operation = read_operation(delta)
    if (operation.dot, operation.lamport) != (clock.dot, clock.lamport):
        raise InvalidOperation("an operation must write under the clock that it is given")
    check_operation(operation, state.entities.get, clock.schema)
    check_contributions(operation, state, clock.schema)
    return check_limits(delta)


def replacing_only(variants: Replacing, delta: State, state: State, schema: Schema) -> State:
    """`delta`, made on `state`, changed to supersede only the variants that an editor saw.

    Without this, a write replaces all that its replica has received, even a text that arrived while
    the user was typing and that the user never saw.
    """
    opened_on = variants if isinstance(variants, Mapping) else dict.fromkeys(delta.fields, variants)
    seen = {name: _as_list(values) for name, values in opened_on.items()}
    fields = {name: dict(registers) for name, registers in delta.fields.items()}
    for name, registers in fields.items():
        for id in registers.keys() & state.entities.keys():
            if (field := schema.field_at(state.entities[id][0], name)).keeps_variants:
                held = register_of(state, id, name)
                registers[id] = _sparing(
                    registers[id], held, set(map(field.encode, seen.get(name, ())))
                )
    return delta._replace(fields=fields)


def _as_list(variants: object) -> list[Any]:
    if isinstance(variants, Collection) and not isinstance(variants, str | bytes):
        with suppress(TypeError):
            set(variants)  # Every variant can be hashed.
            return list(variants)
    raise InvalidOperation("replacing must be a list of texts, such as an entity's `variants`")


def _sparing(written: Register, held: Register, opened_on: set[Any]) -> Register:
    entries = live(held)
    if not opened_on <= {entry[3] for entry in entries}:
        # A variant is gone, so somebody may have settled the conflict by keeping another one.
        # Their choice reads like a text that the editor saw, but the editor did not see the choice.
        return written[0], ()
    seen = {entry[1:3] for entry in entries if entry[3] in opened_on}
    return written[0], tuple(dot for dot in written[1] if dot in seen)
