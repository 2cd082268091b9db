"""What the operations share: their registry, making an entity, and writing one of its fields."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, TypeVar, get_type_hints

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..register import EMPTY, overwrite
from ..state import Birth, State, state_of
from ..validity import Find, check_required, check_value, field_named, kind_named, require

NEW: Id = "new"
"""Stands for the id of the entity that this same operation creates."""

OPERATIONS: dict[type, Callable[[State, Any, Clock], State]] = {}
"""The function that performs each class of params."""

Function = TypeVar("Function", bound=Callable[..., State])


class BaseParams:
    """The params of an operation are a frozen dataclass that derives from this one."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]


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
        if field in schema.kinds[kind].additive:
            seen = EMPTY
    return state_of(({}, {field: {id: overwrite(seen, (lamport, actor, counter, value))}}, {}, {}))


def _stored(find: Find, kind: str, name: str, value: Any, clock: Clock, is_new: bool) -> Any:
    """The checked, stored form of a value that a quick look at its field did not settle."""
    field_type = field_named(clock.schema, kind, name, is_new).type
    value = field_type.retargeted(field_type.encode(value), NEW, clock.dot)
    check_value(find, clock.schema, kind, name, value, is_new)
    return value


def kind_of(state: State, id: Id, clock: Clock, kinds: Collection[str] | None = None) -> str:
    allowed = kinds or clock.schema.kinds
    birth = state.entities.get(id) if isinstance(id, str) else None
    if birth and birth[0] in allowed:  # the usual case, without the cost of a call
        return birth[0]
    return require(state.entities.get, id, allowed, None if kinds else "entity")


def check_values(values: object) -> None:
    if not isinstance(values, Mapping):
        raise InvalidOperation(f"values must map fields to values, not be {type(values).__name__}")
