"""Positions in a text that move with the text."""

from typing import NamedTuple

from .doc import Doc
from .dots import Id, split_dot
from .errors import InvalidOperation
from .validity import check_position, text_field
from .values import id_fault


class Anchor(NamedTuple):
    """A position in a text. An anchor is plain data, and means the same on every replica."""

    id: Id
    field: str
    after: Id | None
    """The character before the position. None at the start of the text."""


def anchor_at(doc: Doc, id: Id, field: str, position: int) -> Anchor:
    text_field(doc.entities.get, doc.schema, id, field)
    sequence = doc.text(id, field).tree.sequence
    check_position("position", position, sequence.root.size)
    if not position:
        return Anchor(id, field, None)
    span, offset = sequence.find(position - 1)
    return Anchor(id, field, f"{span.actor}:{span.counter + offset}")


def locate(doc: Doc, anchor: Anchor) -> int | None:
    """None if the anchor's character has not arrived. A removed character keeps its position."""
    match anchor:
        case [str(id), str(field), None]:
            return 0 if id in doc.entities else None
        case [str(id), str(field), after] if not id_fault(after):
            text, (actor, counter) = doc.text(id, field), split_dot(str(after))
        case _:
            raise InvalidOperation("an anchor is an id, a field and a character, as `anchor` gives")
    sequence, span = text.tree.sequence, text.find(actor, counter)
    if not (span and span.node):
        return None
    return sequence.position(span) + min(counter - span.counter + 1, span.size)
