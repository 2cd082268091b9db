"""Put a new, empty group on the board."""

from dataclasses import dataclass

from ...dots import Clock, Place
from ...operations.base import BaseParams, make, operation
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class CreateGroup(BaseParams):
    title: str
    place: Place


@operation
def create_group(state: State, params: CreateGroup, clock: Clock) -> State:
    """Its id is the clock's dot. Stickers join it with `SetGroup`."""
    require_retro(clock.schema, params)
    return make(state, "group", {"title": params.title, "place": params.place}, clock)
