"""Write any fields of an entity of any kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..state import State
from ..validity import check_limits
from .base import BaseParams, check_values, operation, put


@dataclass(frozen=True, slots=True)
class Write(BaseParams):
    id: Id
    values: Mapping[str, Any]


@operation
def write(state: State, params: Write, clock: Clock) -> State:
    """Each field resolves on its own, as its `merge` says."""
    check_values(params.values)
    if not params.values:
        raise InvalidOperation("a Write needs at least one field")
    writes = [put(state, params.id, name, value, clock) for name, value in params.values.items()]
    return check_limits(State({}, {name: held for w in writes for name, held in w.fields.items()}))
