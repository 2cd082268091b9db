"""Mistakes in drafts and in text that merges by character, for `test_simulator.py`."""

from tests.faults.fault import Fault
from tests.sim.schemas import PLANS

IN_TYPING = {
    "an operation on a private and a public entity is no draft": Fault(
        "reveal", "withdrawn", "if True not in secrecy:", "if {True} != secrecy:", schema=PLANS
    ),
    "the last draft is never marked": Fault(
        "reveal", "withdrawn", "not in (None, dot) or doc.is_deleted(id)", "not in (None, dot)"
    ),
    "a draft whose characters were removed is not marked": Fault(
        "reveal", "withdrawn", "standing != edit.run[2] or", "", schema=PLANS
    ),
    "a splice removes one character too few": Fault(
        "typing",
        "characters",
        "tree.ranges(start, remove) if remove else",
        "tree.ranges(start, remove - 1) if remove > 1 else",
        package="crdt",
    ),
    "a keystroke that joins an operation is not sent": Fault(
        "typing", "characters", "entry.delta = whole", "pass"
    ),
    "a rejection lacks the splices that hung on it": Fault(
        "typing", "characters", "return [entry.delta for entry in entries]", "return []"
    ),
    "undo does not type again what a splice removed": Fault(
        "typing", "characters", "for span in tree.sequence if gone else ():", "for span in ():"
    ),
    "undo removes a neighbour that another has typed": Fault(
        "typing",
        "characters",
        "span.text) for span in standing)",
        "span.text) for span in (tree.sequence if standing else ()) if span.text)",
    ),
    "a run may hang on a character that is still to come": Fault(
        "typing", "rules", "if hook != START and", "if False and"
    ),
    "a removal may name a character that is still to come": Fault(
        "typing", "rules", "if None in counts:", "if False:"
    ),
    "a text may grow past its limit": Fault(
        "typing", "rules", "shape, text.size,", "shape, 0,", schema=PLANS
    ),
    "splices use the actor that writes": Fault(
        "typing", "secret-ballot", "Typing(id, field, self.phase, self.is_hidden(id))", '"write"'
    ),
    "a caret shows in a hidden entity": Fault(
        "typing",
        "hidden-stickers",
        "if caret is None or not may_see(board, None, caret[0]): return None",
        "if caret is None or not may_see(board, None, caret[0]):\n        return caret",
        schema=PLANS,
    ),
    "a caret gives the author away": Fault(
        "typing",
        "carets",
        "if is_for_all or board.shows_authors else",
        "if True else",
        schema=PLANS,
    ),
    "a caret stands before its character": Fault(
        "typing", "carets", "counter - span.counter + 1", "counter - span.counter", package="crdt"
    ),
    "an erasure leaves the user's characters": Fault(
        "typing", "forgetting", "return without(held, actors)", "return held", package="crdt"
    ),
}
