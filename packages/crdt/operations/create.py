"""Make an entity of any kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..dots import Clock
from ..state import State
from ..validity import check_limits
from .base import BaseParams, check_values, make, operation


@dataclass(frozen=True, slots=True)
class Create(BaseParams):
    kind: str
    values: Mapping[str, Any]


@operation
def create(state: State, params: Create, clock: Clock) -> State:
    """Its id is the clock's dot. Only the fields given are written. Others show their defaults."""
    check_values(params.values)
    return check_limits(make(state, params.kind, params.values, clock))
