"""Say who will do an action, or nobody with None."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class Assign(BaseParams):
    id: Id
    assignee: str | None


@operation
def assign(state: State, params: Assign, clock: Clock) -> State:
    """Of concurrent assignees, the later stamp wins."""
    require_retro(clock.schema, params)
    return put(state, params.id, "assignee", params.assignee, clock, kinds=["action"])
