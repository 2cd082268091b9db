"""Add to a counter."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..state import State
from .base import ChangeParams, change, operation


@dataclass(frozen=True, slots=True)
class Increment(ChangeParams):
    id: Id
    field: str
    by: int = 1


@operation
def increment(state: State, params: Increment, clock: Clock) -> State:
    """A negative number counts down."""
    return change(state, params, clock)
