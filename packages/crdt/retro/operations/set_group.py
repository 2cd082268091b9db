"""Put a sticker in a group, or take it out with None."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class SetGroup(BaseParams):
    id: Id
    group: Id | None


@operation
def set_group(state: State, params: SetGroup, clock: Clock) -> State:
    """The sticker names its group, so it is never in two."""
    require_retro(clock.schema, params)
    return put(state, params.id, "group", params.group, clock, kinds=["sticker"])
