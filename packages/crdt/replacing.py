"""An editor says which variants it was opened on, and its write replaces only those.

Without this, a write replaces all that its replica has received, even a text that arrived while
the user was typing and that the user never saw.
"""

from collections.abc import Iterable

from .errors import InvalidOperation
from .fields import CUSTOM, FIELDS
from .register import Register, live
from .state import State, register_of


def replacing_only(variants: Iterable[str], delta: State, state: State) -> State:
    """`delta`, which was made on `state`, without its covers of texts that the editor never saw."""
    is_collection = isinstance(variants, Iterable) and not isinstance(variants, str)
    opened_on = tuple(variants) if is_collection else (None,)
    if not all(isinstance(text, str) for text in opened_on):
        raise InvalidOperation("replacing must be a list of texts, such as a sticker's `variants`")
    fields = dict(delta.fields)
    for name, registers in delta.fields.items():
        if FIELDS.get(name, CUSTOM).policy == "all variants":
            fields[name] = {
                id: _sparing(written, register_of(state, id, name), set(opened_on))
                for id, written in registers.items()
            }
    return delta._replace(fields=fields)


def _sparing(written: Register, held: Register, opened_on: set[str | None]) -> Register:
    entries = live(held)
    if not opened_on <= {entry[3] for entry in entries}:
        # A variant is gone, so somebody may have settled the conflict by keeping another one.
        # Their choice reads like a text that the editor saw, but it is news all the same.
        return written[0], ()
    seen = {entry[1:3] for entry in entries if entry[3] in opened_on}
    return written[0], tuple(dot for dot in written[1] if dot in seen)
