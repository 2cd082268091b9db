"""Take a vote back."""

from dataclasses import dataclass

from ...errors import shown_id
from ..dots import Clock, Id
from ..errors import UnknownTarget
from ..state import State
from .base import BaseParams, operation


@dataclass(frozen=True, slots=True)
class Unvote(BaseParams):
    vote: Id


@operation
def unvote(state: State, params: Unvote, clock: Clock) -> State:
    """A second unvote only adds a second tombstone."""
    vote = params.vote
    if not (isinstance(vote, str) and (vote in state.votes or vote in state.tombstones)):
        raise UnknownTarget(f"this board has no vote {shown_id(vote)}")
    return State(tombstones={vote: (clock.dot,)})
