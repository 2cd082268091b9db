"""Move an entity that has a place."""

from dataclasses import dataclass

from ..dots import Clock, Id, Place
from ..errors import WrongKind
from ..state import State
from ._write import kind_of, put, resolved


@dataclass(frozen=True, slots=True)
class Move:
    id: Id
    place: Place


def move(state: State, params: Move, clock: Clock) -> State:
    """Of concurrent moves, the later stamp wins, so nothing is ever in two places."""
    kind = kind_of(state, resolved(params.id, clock), clock)
    if (field := clock.schema.kinds[kind].place) is None:
        raise WrongKind(f"{params.id!r} is of kind {kind}, which has no place")
    return put(state, params.id, field, params.place, clock)
