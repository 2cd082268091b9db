"""Union by dot: which entities exist. An entity is never removed; deletion is a field."""

from collections.abc import Mapping
from typing import TypeAlias, TypeVar

from .dots import Id

Birth: TypeAlias = tuple[str, int]
"""An entity's kind, and the lamport of its creation. The stamp's actor is in the id."""

Payload = TypeVar("Payload", Birth, Id)


def union_by_dot(left: Mapping[Id, Payload], right: Mapping[Id, Payload]) -> dict[Id, Payload]:
    """Two payloads under one dot are a caller's fault. The greater stays, so the laws hold."""
    union = dict(left)
    for dot, payload in right.items():
        union[dot] = max(payload, union.get(dot, payload))
    return union
