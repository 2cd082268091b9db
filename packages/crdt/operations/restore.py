"""Bring an entity back from the trash."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..schema.parts import DELETED
from ..state import State
from .base import BaseParams, operation, put


@dataclass(frozen=True, slots=True)
class Restore(BaseParams):
    id: Id


@operation
def restore(state: State, params: Restore, clock: Clock) -> State:
    """It returns under the same id, with its fields and its votes."""
    return put(state, params.id, DELETED, False, clock)
