"""Put a new sticker on the board."""

from dataclasses import dataclass

from ...dots import Clock, Place
from ...operations.base import BaseParams, make, operation
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class CreateSticker(BaseParams):
    text: str
    place: Place
    color: str = "yellow"


@operation
def create_sticker(state: State, params: CreateSticker, clock: Clock) -> State:
    """Its id is the clock's dot."""
    require_retro(clock.schema, params)
    values = {"text": params.text, "place": params.place, "color": params.color}
    return make(state, "sticker", values, clock)
