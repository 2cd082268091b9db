"""Put a new sticker on the board."""

from dataclasses import dataclass

from ..dots import Clock, Place
from ..state import State
from ._write import make


@dataclass(frozen=True, slots=True)
class CreateSticker:
    text: str
    place: Place
    color: str = "yellow"


def create_sticker(state: State, params: CreateSticker, clock: Clock) -> State:
    """Its id is the clock's dot."""
    values = {"text": params.text, "place": params.place, "color": params.color}
    return make(state, "sticker", values, clock)
