"""What a client of release 0.1 is sent. Such a client raises on a kind that it does not know.

On a retro or an open board it gets the stickers, groups and actions with the fields that 0.1 had,
and nothing else. Its writes supersede only what it has seen, so it cannot harm the rest.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from ..crdt.dots import Id
from ..crdt.retro.view import RETRO_FIELDS
from ..crdt.schema.parts import CUSTOM_PREFIX, DELETED
from ..schema import RETRO, Schema
from .server_messages import ServerMessage

OLD_MODES = ("retro", "open")
_OLD_PHASES = frozenset(RETRO.phases[:5])

KindOf: TypeAlias = Callable[[Id], str | None]


def for_old_client(
    messages: Iterable[ServerMessage], schema: Schema, kind_of: KindOf
) -> list[ServerMessage]:
    readable: list[ServerMessage] = []
    for message in messages:
        if message["type"] == "status":
            readable.append({**message, "phase": _old_phase(message["phase"], schema)})
        elif message["type"] != "delta":
            readable.append(message)
        elif any(delta := old_part(message["delta"], kind_of)):
            readable.append({"type": "delta", "delta": delta})
    return readable


def old_part(delta: Any, kind_of: KindOf) -> Any:
    entities, fields, votes, tombstones = delta
    kept = {}
    for name, registers in fields.items():
        if known := {id: held for id, held in registers.items() if is_old(kind_of(id), name)}:
            kept[name] = known
    entities = {id: birth for id, birth in entities.items() if birth[0] in RETRO_FIELDS}
    return entities, kept, votes, tombstones


def is_old(kind: str | None, field: str) -> bool:
    if kind not in RETRO_FIELDS:
        return False
    return field in RETRO_FIELDS[kind] or field == DELETED or field.startswith(CUSTOM_PREFIX)


def _old_phase(phase: str | None, schema: Schema) -> str | None:
    """An added phase shows as the nearest earlier phase of 0.1, but never as the private one."""
    if phase is None or phase in _OLD_PHASES:
        return phase
    earlier = [p for p in schema.phases[1 : schema.phases.index(phase)] if p in _OLD_PHASES]
    return earlier[-1] if earlier else RETRO.phases[1]
