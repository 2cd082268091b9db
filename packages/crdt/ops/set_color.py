"""Change a sticker's colour."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..state import State
from ._write import put


@dataclass(frozen=True, slots=True)
class SetColor:
    id: Id
    color: str


def set_color(state: State, params: SetColor, clock: Clock) -> State:
    """Of concurrent colours, the later stamp wins."""
    return put(state, params.id, "color", params.color, clock, kinds=["sticker"])
