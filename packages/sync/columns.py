"""Finds empty columns without laying out a view, which would hold up a server for too long."""

from collections.abc import Set

from ..crdt.reader import Reader
from ..crdt.state import State, is_deleted
from ..schema import Schema


def empty_among(columns: Set[str], state: State, schema: Schema) -> set[str]:
    """The columns among these that a view of the state would show with no item."""
    empty, reader = set(columns), Reader(state, schema, {}, places_only=True)
    places = {
        name: state.fields.get(kind.place, {}) for name, kind in schema.kinds.items() if kind.place
    }
    for id, (kind, _) in state.entities.items():
        if not empty:
            break
        if kind not in places:
            continue
        entries = places[kind][id][0] if id in places[kind] else ()
        if entries and all(place and place[0] not in empty for _, _, _, place in entries):
            continue  # each of its places is in another column
        entity = None if is_deleted(state, id) else reader.entity(id)
        if entity and entity.column and not entity.holder:
            empty.discard(entity.column)
    return empty
