"""Set a custom field of an entity. None clears it."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..state import State
from ..values import Value, custom_name_fault
from .base import BaseParams, operation, put


@dataclass(frozen=True, slots=True)
class SetField(BaseParams):
    id: Id
    field: str
    value: Value


@operation
def set_field(state: State, params: SetField, clock: Clock) -> State:
    """Of concurrent values, the later stamp wins."""
    if fault := custom_name_fault(params.field):
        raise InvalidOperation(f"field {fault}")
    return put(state, params.id, params.field, params.value, clock)
