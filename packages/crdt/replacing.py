"""An editor says which variants it was opened on, and its write replaces only those.

Without this, a write replaces all that its replica has received, even a text that arrived while
the user was typing and that the user never saw.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from .errors import InvalidOperation
from .register import Register, live
from .schema.model import Schema
from .state import State, register_of

Replacing: TypeAlias = Collection[Any] | Mapping[str, Collection[Any]]
"""One field's variants, or the `variants` of an entity, which has them by field."""


def replacing_only(variants: Replacing, delta: State, state: State, schema: Schema) -> State:
    """`delta`, which was made on `state`, changed to supersede only what the editor saw."""
    opened_on = variants if isinstance(variants, Mapping) else dict.fromkeys(delta.fields, variants)
    seen = {name: _as_set(values) for name, values in opened_on.items()}
    fields = {name: dict(registers) for name, registers in delta.fields.items()}
    for name, registers in fields.items():
        for id in registers.keys() & state.entities.keys():
            field = schema.kinds[state.entities[id][0]].field(name)
            if field and field.merge == "variants":
                held = register_of(state, id, name)
                registers[id] = _sparing(registers[id], held, seen.get(name, set()))
    return delta._replace(fields=fields)


def _as_set(variants: object) -> set[Any]:
    if isinstance(variants, Collection) and not isinstance(variants, str | bytes):
        with suppress(TypeError):
            return set(variants)
    raise InvalidOperation("replacing must be a list of texts, such as an entity's `variants`")


def _sparing(written: Register, held: Register, opened_on: set[Any]) -> Register:
    entries = live(held)
    if not opened_on <= {entry[3] for entry in entries}:
        # A variant is gone, so somebody may have settled the conflict by keeping another one.
        # Their choice reads like a text that the editor saw, but it is news all the same.
        return written[0], ()
    seen = {entry[1:3] for entry in entries if entry[3] in opened_on}
    return written[0], tuple(dot for dot in written[1] if dot in seen)
