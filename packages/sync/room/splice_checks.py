"""The server's checks on a splice, against the text as the server has accepted it."""

from ...crdt.doc import Doc
from ...crdt.errors import InvalidOperation
from ...crdt.fugue.value import START
from ...crdt.operation import TextEdit
from ...crdt.validity import check_growth, text_field
from ..refusal import Refusal, refusal_for

_NOT_ACCEPTED = Refusal("unknown_target", "the splice names characters that this text never had")


def check_splice(edit: TextEdit, doc: Doc) -> Refusal | None:
    """The entity is one that the user may see, and the field one that merges by characters."""
    text = doc.text(edit.id, edit.field)
    if edit.run:
        actor, counter, _, hook, _ = edit.run
        if hook != START and text.standing(*hook[:2], 1) is None:
            return _NOT_ACCEPTED
        if counter <= text.last_counter(actor):
            return Refusal("dot_reused", f"{actor}:{counter} is not past that actor's characters")
    counts = [text.standing(*stretch) for stretch in edit.removed]
    if None in counts:
        return _NOT_ACCEPTED
    shape = text_field(doc.entities.get, doc.schema, edit.id, edit.field)
    try:
        check_growth(edit.field, shape, text.size, sum(filter(None, counts)), edit.inserted)
    except InvalidOperation as error:
        return refusal_for(error)
    return None
