"""Tick an action, or clear its tick."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..state import State
from ._write import put


@dataclass(frozen=True, slots=True)
class SetDone:
    id: Id
    done: bool


def set_done(state: State, params: SetDone, clock: Clock) -> State:
    """Of concurrent ticks, the later stamp wins."""
    return put(state, params.id, "done", params.done, clock, kinds=["action"])
