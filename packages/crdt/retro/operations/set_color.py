"""Change a sticker's colour."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class SetColor(BaseParams):
    id: Id
    color: str


@operation
def set_color(state: State, params: SetColor, clock: Clock) -> State:
    """Of concurrent colours, the later stamp wins."""
    require_retro(clock.schema, params)
    return put(state, params.id, "color", params.color, clock, kinds=["sticker"])
