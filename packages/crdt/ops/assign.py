"""Say who will do an action, or nobody with None."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..state import State
from ._write import put


@dataclass(frozen=True, slots=True)
class Assign:
    id: Id
    assignee: str | None


def assign(state: State, params: Assign, clock: Clock) -> State:
    """Of concurrent assignees, the later stamp wins."""
    return put(state, params.id, "assignee", params.assignee, clock, kinds=["action"])
