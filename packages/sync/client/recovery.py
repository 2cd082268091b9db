"""Rebuilds the operations that a server has lost, from a client's copy of the board."""

from ...crdt.dots import actor_of
from ...crdt.fugue.value import is_text
from ...crdt.state import State


def writers_in(state: State) -> set[str]:
    """The actors of the state's writes, splices and unvotes."""
    actors = {actor_of(dot) for unvotes in state.tombstones.values() for dot in unvotes}
    for key, table in state.fields.items():
        if is_text(key):
            actors.update(
                part[0] for runs, _, marks, _ in table.values() for part in (*runs, *marks)
            )
        else:
            actors.update(entry[1] for entries, _ in table.values() for entry in entries)
    return actors
