"""Replace the text of a sticker or an action."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class EditText(BaseParams):
    id: Id
    text: str


@operation
def edit_text(state: State, params: EditText, clock: Clock) -> State:
    """It replaces the variants that it saw. A concurrent text stays beside it."""
    require_retro(clock.schema, params)
    return put(state, params.id, "text", params.text, clock, kinds=["sticker", "action"])
