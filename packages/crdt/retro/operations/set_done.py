"""Tick an action, or clear its tick."""

from dataclasses import dataclass

from ...dots import Clock, Id
from ...operations.base import BaseParams, operation, put
from ...state import State
from ..schema import require_retro


@dataclass(frozen=True, slots=True)
class SetDone(BaseParams):
    id: Id
    done: bool


@operation
def set_done(state: State, params: SetDone, clock: Clock) -> State:
    """Of concurrent ticks, the later stamp wins."""
    require_retro(clock.schema, params)
    return put(state, params.id, "done", params.done, clock, kinds=["action"])
