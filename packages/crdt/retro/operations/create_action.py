"""Add an action item."""

from dataclasses import dataclass

from ...dots import Clock
from ...operations.base import BaseParams, make, operation
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class CreateAction(BaseParams):
    text: str
    assignee: str | None = None


@operation
def create_action(state: State, params: CreateAction, clock: Clock) -> State:
    """Its id is the clock's dot, and its stamp is its place in the list."""
    require_retro(clock.schema, params)
    return make(state, "action", {"text": params.text, "assignee": params.assignee}, clock)
