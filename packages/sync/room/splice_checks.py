"""The server's checks on a splice, against the text as the server has accepted it."""

from collections.abc import Sequence

from ...crdt.errors import InvalidOperation
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.ranges import read
from ...crdt.fugue.value import FOR_GOOD, START, Range, coalesced, glued_stretches
from ...crdt.operation import TextEdit
from ...crdt.validity import check_growth, text_field
from ..log.board_state import BoardState
from ..policy.identity import Credentials
from ..policy.read_rules import RulesSince
from ..policy.visibility import may_see
from ..refusal import Refusal, refusal_for

_NOT_ACCEPTED = Refusal("unknown_target", "the splice names characters that this text never had")
_NOT_KEPT = Refusal(
    "unknown_target", "the board has forgotten or erased these characters, or never had them"
)


def check_splice(edit: TextEdit, board: BoardState, who: Credentials) -> Refusal | None:
    """The entity is one that the user may see, and the field one that merges by characters."""
    doc = board.doc
    text = doc.text(edit.id, edit.field)
    if edit.run:
        actor, counter, _, hook, _ = edit.run
        if hook != START and text.standing(*hook[:2], 1) is None:
            return _NOT_ACCEPTED
        if counter <= text.last_counter(actor):
            return Refusal("dot_reused", f"{actor}:{counter} is not past that actor's characters")
    if any(text.missing(*removal[:3]) for removal in edit.removals):
        return _NOT_ACCEPTED
    if not all(map(text.removals.would_take, edit.removals)):
        return Refusal("dot_reused", "a removal's level is below one that its actor has reached")
    if edit.kept and (_was_withdrawn(edit, text, board, who) or not _is_as_typed(edit, text)):
        return _NOT_KEPT
    shape = text_field(doc.entities.get, doc.schema, edit.id, edit.field)
    removed = _showing(text, edit.removed)
    inserted = edit.inserted[: (edit.run[2] if edit.run else 0) + _coming_back(edit, text)]
    try:
        check_growth(edit.field, shape, text.size, removed, inserted)
    except InvalidOperation as error:
        return refusal_for(error)
    return None


def _was_withdrawn(edit: TextEdit, text: LiveText, board: BoardState, who: Credentials) -> bool:
    """Whether another user may have removed some of the characters before this user saw them.

    They are not compared then, since the answer would tell whether a guess at them was right.
    """
    removers = set(text.removals.removers)
    rules = RulesSince(board.audiences.now, board.audiences.stages, 1)
    if all(may_see(rules, then, edit.id) for then in board.reader(who).since(1)):
        removers &= board.private_removers
    others = [a for a in removers - {FOR_GOOD} if board.actors.bindings[a].user != who.user]
    ranges = coalesced(edit.kept)
    return tuple(text.removals.free(ranges, others)) != ranges


def _is_as_typed(edit: TextEdit, text: LiveText) -> bool:
    """If the removal that the splice takes back was refused, the runs still hold the characters."""
    known = read(edit.kept, text.removals.kept) + text.in_runs(edit.kept)
    return glued_stretches(known) == edit.kept


def _coming_back(edit: TextEdit, text: LiveText) -> int:
    """How many characters would show that do not show now."""
    if not edit.kept:
        return 0
    freed = text.removals.freed_by(edit.removals[0][4], coalesced(edit.kept))
    return sum(length for _, _, length in freed) - _showing(text, freed)


def _showing(text: LiveText, ranges: Sequence[Range]) -> int:
    return sum(text.standing(*ids) or 0 for ids in ranges)
