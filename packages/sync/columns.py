"""Finds empty columns without laying out a view, which would hold up a server for too long."""

from collections.abc import Iterator, Set

from ..crdt.dots import Id
from ..crdt.reader import Reader
from ..crdt.state import State, is_deleted
from ..schema import Schema


def empty_among(columns: Set[str], state: State, schema: Schema) -> set[str]:
    """The columns, among these, that a view of the state would show with no item."""
    empty, reader = set(columns), Reader(state, schema, {}, places_only=True)
    for id in _candidates(empty, state, schema):
        entity = None if is_deleted(state, id) else reader.entity(id)
        if entity and entity.column and not entity.holder:
            empty.discard(entity.column)
        if not empty:
            break
    return empty


def _candidates(columns: Set[str], state: State, schema: Schema) -> Iterator[Id]:
    """At least each entity that stands in one of these columns, and as a rule few others."""
    for field in {kind.place for kind in schema.kinds.values() if kind.place}:
        registers = state.fields.get(field, {})
        for id, (entries, _) in registers.items():
            place = entries[0][3] if len(entries) == 1 else None
            if type(place) is not tuple or not place or place[0] in columns:
                yield id
        defaults = (
            kind.fields[field].default for kind in schema.kinds.values() if kind.place == field
        )
        if any(type(default) is tuple for default in defaults):
            yield from state.entities.keys() - registers.keys()
