"""Make an entity of any kind."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..dots import Clock
from ..operation import check_limits
from ..state import State
from ._write import NEW, check_values, make


@dataclass(frozen=True, slots=True)
class Create:
    kind: str
    values: Mapping[str, Any]


def create(state: State, params: Create, clock: Clock) -> State:
    """Its id is the clock's dot. Only the fields given are written. Others show their defaults."""
    check_values(params.values)
    values = dict(params.values)
    kind = clock.schema.kinds.get(params.kind) if isinstance(params.kind, str) else None
    if kind and (to_itself := [name for name in kind.references if values.get(name) == NEW]):
        values |= dict.fromkeys(to_itself, clock.dot)
        others: Any = state.entities
        state = state._replace(entities=ChainMap({clock.dot: (params.kind, clock.lamport)}, others))
    return check_limits(make(state, params.kind, values, clock))
