"""Move an entity that has a place."""

from dataclasses import dataclass

from ..dots import Clock, Id, Place
from ..errors import WrongKind
from ..state import State
from .base import NEW, BaseParams, kind_of, operation, put_in


@dataclass(frozen=True, slots=True)
class Move(BaseParams):
    id: Id
    place: Place


@operation
def move(state: State, params: Move, clock: Clock) -> State:
    """Of concurrent moves, the later stamp wins, so nothing is ever in two places."""
    id = clock.dot if params.id == NEW else params.id
    kind = kind_of(state, id, clock)
    if (field := clock.schema.kinds[kind].place) is None:
        raise WrongKind(f"{params.id!r} is of kind {kind}, which has no place")
    return put_in(kind, state, id, field, params.place, clock)
