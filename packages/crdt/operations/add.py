"""Put an item in a set."""

from dataclasses import dataclass
from typing import Any

from ..dots import Clock, Id
from ..state import State
from .base import ChangeParams, change, operation


@dataclass(frozen=True, slots=True)
class Add(ChangeParams):
    id: Id
    field: str
    item: Any


@operation
def add(state: State, params: Add, clock: Clock) -> State:
    """It beats a concurrent remove, even if the item was in the set already."""
    return change(state, params, clock)
