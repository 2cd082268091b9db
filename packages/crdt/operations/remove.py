"""Take an item out of a set."""

from dataclasses import dataclass
from typing import Any

from ..dots import Clock, Id
from ..state import State
from .base import ChangeParams, change, operation


@dataclass(frozen=True, slots=True)
class Remove(ChangeParams):
    id: Id
    field: str
    item: Any


@operation
def remove(state: State, params: Remove, clock: Clock) -> State:
    """It takes out the adds that its replica has seen. The item need not be in the set."""
    return change(state, params, clock)
