"""Remove and insert characters in a text that merges by character."""

from dataclasses import dataclass

from ..dots import Clock, Id
from ..errors import InvalidOperation
from ..fugue.live import live_text
from ..fugue.value import TEXT_PREFIX
from ..state import State, state_of
from ..validity import check_growth, check_position, text_field
from ..values import MAX_INT
from .base import BaseParams, operation


@dataclass(frozen=True, slots=True)
class Splice(BaseParams):
    id: Id
    field: str
    start: int | None
    """In code points. Hooks, `changes()` and rejections get None, since the text has changed."""
    remove: int = 0
    insert: str = ""


@operation
def splice(state: State, params: Splice, clock: Clock) -> State:
    """The new characters take one counter each, from the clock's on."""
    id, start, remove, insert = params.id, params.start, params.remove, params.insert
    text_type = text_field(state.entities.get, clock.schema, id, params.field)
    key, (actor, counter, _, _) = TEXT_PREFIX + params.field, clock
    text = live_text(state.fields[key].get(id) if key in state.fields else None)
    tree = text.tree
    size = tree.sequence.root.size
    if not (type(start) is type(remove) is int and 0 <= start <= start + remove <= size):
        check_position("start", start, size)
        check_position("remove", remove, size - (start or 0))
    assert start is not None
    check_growth(params.field, text_type, size, remove, insert)
    if counter + len(insert) - 1 > MAX_INT:
        raise InvalidOperation(f"actor {actor!r} has too few counters left: take another")
    removals = text.removals.removing(actor, tree.ranges(start, remove)) if remove else ()
    if insert:
        run = actor, counter, len(insert), tree.hook_at(start), insert
        return state_of(({}, {key: {id: ((run,), removals, (), ())}}, {}, {}))
    return state_of(({}, {key: {id: ((), removals, ((actor, counter),), ())}}, {}, {}))
