"""Do several operations as one, which is accepted, refused and undone whole."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..contributions import CONTRIBUTION_PREFIX
from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..fields.additive import Change, additive
from ..register import Register
from ..state import Birth, State, holds_text
from ..validity import check_limits, check_write_count
from .base import (
    OPERATIONS,
    BaseParams,
    ChangeParams,
    not_an_operation,
    operation,
    put_contribution,
    read_change,
)


@dataclass(frozen=True, slots=True)
class Together(BaseParams):
    parts: Sequence[BaseParams]


@operation
def together(state: State, params: Together, clock: Clock) -> State:
    """Each part runs on the result of those before it, and the last write to a field wins.

    The changes to one counter or set all count. There may be one creation among the parts, which
    later parts name as `NEW`.
    """
    made: dict[Id, Birth] = {}
    fields: dict[str, dict[Id, Register]] = {}
    # All the writes share one dot, so each must supersede what was there before any of them.
    entities: Any = state.entities
    so_far = state._replace(entities=ChainMap(made, entities))
    changes: dict[tuple[Id, str], list[Change]] = {}
    for part in _flattened(params):
        if isinstance(part, ChangeParams):
            id, name, change = read_change(so_far, part, clock)
            changes.setdefault((id, name), []).append(change)
            continue
        delta = OPERATIONS[type(part)](so_far, part, clock)
        if delta.votes or delta.tombstones:
            raise InvalidOperation("a vote cannot be part of Together: it has an actor of its own")
        if holds_text(delta):
            raise InvalidOperation("a splice cannot be part of Together: it has its own actor")
        if made and delta.entities:
            raise InvalidOperation("Together may create one entity at most")
        made.update(delta.entities)
        for name, registers in delta.fields.items():
            fields.setdefault(name, {}).update(registers)
    check_write_count(sum(map(len, changes.values())))
    for (id, name), later in changes.items():
        shared, first = additive(clock.schema.field_at(so_far.entities[id][0], name)), []
        table = fields.setdefault(CONTRIBUTION_PREFIX + name, {})
        if shared and id in table:  # The creation gave it a value.
            first = shared.changes(table[id][0][0][3])
        table[id] = put_contribution(so_far, id, name, first + later, clock)
    return check_limits(State(made, fields))


def _flattened(params: Together) -> Iterator[BaseParams]:
    if not (isinstance(params.parts, list | tuple) and params.parts):
        raise InvalidOperation("Together takes a list of one or more operations")
    for part in params.parts:
        if type(part) not in OPERATIONS:
            raise not_an_operation(part)
        yield from _flattened(part) if isinstance(part, Together) else [part]
