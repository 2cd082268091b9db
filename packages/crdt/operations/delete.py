"""Send an entity to the trash."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..schema.parts import DELETED
from ..state import State
from .base import BaseParams, operation, put


@dataclass(frozen=True, slots=True)
class Delete(BaseParams):
    id: Id


@operation
def delete(state: State, params: Delete, clock: Clock) -> State:
    """Only a flag is written, so the entity keeps its fields and any concurrent edit."""
    return put(state, params.id, DELETED, True, clock)
