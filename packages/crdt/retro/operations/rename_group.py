"""Replace a group's title."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class RenameGroup(BaseParams):
    id: Id
    title: str


@operation
def rename_group(state: State, params: RenameGroup, clock: Clock) -> State:
    """It replaces the variants that it saw. A concurrent title stays beside it."""
    require_retro(clock.schema, params)
    return put(state, params.id, "title", params.title, clock, kinds=["group"])
