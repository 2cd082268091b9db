"""What the operations share: their registry, making an entity, and writing one of its fields."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, get_type_hints

from ..contributions import CONTRIBUTION_PREFIX
from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..fields.additive import Change, additive
from ..register import EMPTY, Register, overwrite
from ..state import Birth, State, contributions_in, state_of
from ..validity import (
    Find,
    check_contribution,
    check_limits,
    check_required,
    check_value,
    field_named,
    kind_named,
    refuse_for,
    require,
)

NEW: Id = "new"
"""Stands for the id of the entity that this same operation creates."""

OPERATIONS: dict[type, Callable[[State, Any, Clock], State]] = {}
"""The function that performs each class of params."""

Function = TypeVar("Function", bound=Callable[..., State])


class BaseParams:
    """The params of an operation are a frozen dataclass that derives from this one."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]


class ChangeParams(BaseParams):
    """The params of a change to a counter or a set: an entity, a field and one argument."""

    __slots__ = ()


def operation(function: Function) -> Function:
    """Register a function as the one that performs the class that its `params` are of."""
    OPERATIONS[get_type_hints(function)["params"]] = function
    return function


def not_an_operation(params: object) -> InvalidOperation:
    what = f"the class {params.__name__}" if isinstance(params, type) else type(params).__name__
    return InvalidOperation(f"{what} is not an operation of dotboard.crdt.ops")


def make(state: State, kind_name: str, values: Mapping[str, Any], clock: Clock) -> State:
    actor, counter, lamport, schema = clock
    kind, id, fields = kind_named(schema, kind_name), f"{actor}:{counter}", {}
    made = {id: (kind_name, lamport)}
    for name, value in values.items():
        fault = kind.plain_checks.get(name)
        if fault is None or fault(value):
            value = _stored(
                including(made, state.entities.get), kind_name, name, value, clock, True
            )
            name = kind.fields[name].type.lattice.prefix + name if name in kind.fields else name
        fields[name] = {id: (((lamport, actor, counter, value),), ())}
    check_required(kind_name, kind, values)
    return state_of((made, fields, {}, {}))


def including(made: Mapping[Id, Birth], find: Find) -> Find:
    """A `find` that also finds what the operation itself creates."""
    return lambda id: made.get(id) or find(id)


def put(
    state: State, id: Id, field: str, value: Any, clock: Clock, kinds: Collection[str] | None = None
) -> State:
    """Write a field of an entity of one of these kinds, or of any kind that has the field."""
    id = clock.dot if id == NEW else id
    return put_in(kind_of(state, id, clock, kinds), state, id, field, value, clock)


def put_in(kind: str, state: State, id: Id, field: str, value: Any, clock: Clock) -> State:
    """Write a field of an entity that is known to be of this kind."""
    actor, counter, lamport, schema = clock
    seen = state.fields[field].get(id, EMPTY) if field in state.fields else EMPTY
    fault = schema.kinds[kind].plain_checks.get(field)
    if fault is None or fault(value):
        value = _stored(state.entities.get, kind, field, value, clock, False)
    return state_of(({}, {field: {id: overwrite(seen, (lamport, actor, counter, value))}}, {}, {}))


def _stored(find: Find, kind: str, name: str, value: Any, clock: Clock, is_new: bool) -> Any:
    """The checked, stored form of a value that a quick look at its field did not settle."""
    field = field_named(clock.schema, kind, name, is_new)
    value = field.type.retargeted(field.encode(value), NEW, clock.dot)
    if not is_new and (shared := additive(field)):
        raise InvalidOperation(
            f"{kind} {name} cannot be written whole: change it with {shared.ways}"
        )
    check_value(find, clock.schema, kind, name, value, is_new)
    return value


def change(state: State, params: ChangeParams, clock: Clock) -> State:
    id, name, made = read_change(state, params, clock)
    written = put_contribution(state, id, name, [made], clock)
    return check_limits(State({}, {CONTRIBUTION_PREFIX + name: {id: written}}))


def read_change(state: State, params: ChangeParams, clock: Clock) -> tuple[Id, str, Change]:
    """The entity, the field and the checked change that the params ask for."""
    id, name, given = (getattr(params, part) for part in params.__match_args__)
    id, operation_name = clock.dot if id == NEW else id, type(params).__name__
    kind = kind_of(state, id, clock)
    shared = additive(field := field_named(clock.schema, kind, name))
    if not (shared and operation_name in shared.operations):
        plain = "Write" if field.takes_writes else "Splice"
        taken = " or ".join(shared.operations) if shared else plain
        raise InvalidOperation(f"{kind} {name} takes {taken}, not {operation_name}")
    if operation_name == "Remove" and given is None:  # as it reads back once its item has gone
        return id, name, (operation_name, None)
    argument = shared.argument.retargeted(shared.argument.encode(given), NEW, clock.dot)
    if fault := shared.argument.fault(argument):
        refuse_for(type(fault)(f"what {operation_name} is given {fault}"), kind, f"{name}:")
    return id, name, (operation_name, argument)


def put_contribution(
    state: State, id: Id, name: str, changes: Sequence[Change], clock: Clock
) -> Register:
    """The write of the contribution that makes these changes."""
    (actor, counter, lamport, schema), kind = clock, state.entities[id][0]
    shared = additive(schema.field_at(kind, name))
    assert shared
    value = shared.contribution(
        contributions_in(state, id, name), changes, schema.private_phase is not None
    )
    check_value(state.entities.get, schema, kind, name, value, id == clock.dot)
    check_contribution(state, kind, id, name, shared, entry := (lamport, actor, counter, value))
    return (entry,), ()


def kind_of(state: State, id: Id, clock: Clock, kinds: Collection[str] | None = None) -> str:
    allowed = kinds or clock.schema.kinds
    birth = state.entities.get(id) if isinstance(id, str) else None
    if birth and birth[0] in allowed:  # the usual case, without the cost of a call
        return birth[0]
    return require(state.entities.get, id, allowed, None if kinds else "entity")


def check_values(values: object) -> None:
    if not isinstance(values, Mapping):
        raise InvalidOperation(f"values must map fields to values, not be {type(values).__name__}")
