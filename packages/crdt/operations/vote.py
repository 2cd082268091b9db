"""Vote for an entity of a votable kind."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..state import State, state_of
from ..validity import require, votable_kinds
from .base import BaseParams, operation


@dataclass(frozen=True, slots=True)
class Vote(BaseParams):
    target: Id


@operation
def vote(state: State, params: Vote, clock: Clock) -> State:
    """The vote's id is the clock's dot. It has no stamp, which could tell who voted."""
    require(state.entities.get, params.target, votable_kinds(clock.schema))
    return state_of(({}, {}, {clock.dot: params.target}, {}))
