"""Takes back a user's own splices, and leaves what others have typed and removed.

Taking a step back removes what it inserted, and takes back its removals. So the characters that
come back are the same ones, for anchors, for erasure and for other people's undo.
"""

from typing import NamedTuple

from ...crdt import ops
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.ranges import outside, read
from ...crdt.fugue.value import Range, Stretch, coalesced, glued_stretches, in_order
from ...crdt.operation import TextEdit
from .actor_ids import Writing

_MAX_KEYSTROKES = 40


class Typed(NamedTuple):
    """What one step did to a text."""

    purpose: Writing
    actor: str
    """Only this actor can take the step's removals back, so it also sends the undo."""
    inserted: tuple[Stretch, ...]
    removed: tuple[Stretch, ...]
    caret: int | None = None
    """Where single keystrokes have left the caret, if the next one may join this step."""

    @property
    def field(self) -> str:
        return self.purpose.text or ""


def typed_by(
    params: ops.Splice, purpose: Writing, actor: str, first: int, removed: list[Stretch]
) -> Typed:
    """The step of a splice whose characters begin at `first`. White space ends a word."""
    insert = params.insert
    is_keystroke = params.remove + len(insert) == 1 and not insert.isspace()
    caret = (params.start or 0) + len(insert) if is_keystroke else None
    inserted = ((actor, first, len(insert), insert),) if insert else ()
    return Typed(purpose, actor, inserted, tuple(removed), caret)


def continued(last: Typed, new: Typed, params: ops.Splice) -> Typed | None:
    """One step for both, if a keystroke goes on typing a word, or goes on removing."""
    if last.actor != new.actor or params.remove + len(params.insert) != 1 or last.caret is None:
        return None
    if last.inserted and params.insert and params.start == last.caret:
        is_short = len(last.inserted) < _MAX_KEYSTROKES
        return new._replace(inserted=last.inserted + new.inserted) if is_short else None
    goes_on = params.remove and params.start in (last.caret, last.caret - 1)
    if goes_on and 0 < len(last.removed) < _MAX_KEYSTROKES:
        return new._replace(removed=last.removed + new.removed)
    return None


def undoing(typed: Typed, text: LiveText) -> tuple[TextEdit, Typed]:
    """The edit that takes a step back, and the step that this edit is.

    What the step inserted is removed even if another user's removal hides it now. Otherwise that
    user's undo would bring it back.
    """
    inserted, removed = glued_stretches(typed.inserted), glued_stretches(typed.removed)
    removing = text.removals.removing(typed.actor, _still_there(inserted, text))
    reviving = text.removals.reviving(typed.actor, _still_there(removed, text))
    gone, back = read(coalesced(removing), inserted), read(coalesced(reviving), removed)
    edit = TextEdit(typed.purpose.id, typed.field, None, in_order(removing + reviving), tuple(back))
    return edit, Typed(typed.purpose, typed.actor, tuple(back), tuple(gone))


def _still_there(stretches: tuple[Stretch, ...], text: LiveText) -> list[Range]:
    """Their ids, less those that were refused, and those that are removed for good."""
    refused = [gap for stretch in stretches for gap in text.missing(*stretch[:3])]
    return text.removals.not_for_good(outside(stretches, refused))


def reversal(typed: Typed, text: LiveText) -> list[ops.Params]:
    """What taking the step back would remove from sight and bring back, if it does anything."""
    edit, _ = undoing(typed, text)
    if not edit.removals:
        return []
    count = sum(text.standing(*ids) or 0 for ids in edit.removed)
    return [ops.Splice(edit.id, edit.field, None, count, text.in_reading_order(edit.kept))]
