"""Do several operations as one, which is accepted, refused and undone whole."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..register import Register
from ..state import Birth, State, holds_text
from ..validity import check_limits
from .base import OPERATIONS, BaseParams, not_an_operation, operation


@dataclass(frozen=True, slots=True)
class Together(BaseParams):
    parts: Sequence[BaseParams]


@operation
def together(state: State, params: Together, clock: Clock) -> State:
    """Each part runs on the result of those before it, and the last write to a field wins.

    There may be one creation among them, which later parts name as `NEW`.
    """
    if not (isinstance(params.parts, list | tuple) and params.parts):
        raise InvalidOperation("Together takes a list of one or more operations")
    made: dict[Id, Birth] = {}
    fields: dict[str, dict[Id, Register]] = {}
    # All the writes share one dot, so each must supersede what was there before any of them.
    entities: Any = state.entities
    so_far = state._replace(entities=ChainMap(made, entities))
    for part in params.parts:
        if type(part) not in OPERATIONS:
            raise not_an_operation(part)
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
    return check_limits(State(made, fields))
