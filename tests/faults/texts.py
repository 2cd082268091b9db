"""Mistakes in drafts and in text that merges by character, for `test_simulator.py`."""

from tests.faults.fault import Fault
from tests.sim.schemas import PLANS

IN_TYPING = {
    "an operation on a private and a public entity is no draft": Fault(
        "reveal", "withdrawn", "if True not in secrecy:", "if {True} != secrecy:", schema=PLANS
    ),
    "the last draft is never marked": Fault(
        "reveal", "withdrawn", "unshown = trash | {", "unshown = {"
    ),
    "a draft whose characters were removed is not marked": Fault(
        "reveal",
        "withdrawn",
        "or text.standing(*ids) != ids[2] for ids in shown",
        "for ids in shown",
        schema=PLANS,
    ),
    "a splice removes one character too few": Fault(
        "typing",
        "characters",
        "tree.ranges(start, remove)) if remove else",
        "tree.ranges(start, remove - 1)) if remove > 1 else",
        package="crdt",
    ),
    "a keystroke that joins an operation is not sent": Fault(
        "typing", "characters", "self.outbox.grow(entry, whole)", "pass"
    ),
    "a rejection lacks the splices that hung on it": Fault(
        "typing", "characters", "return [entry.delta for entry in entries]", "return []"
    ),
    "undo does not bring back what a splice removed": Fault(
        "typing",
        "characters",
        "_still_there(removed, text))",
        "_still_there(() if removing else removed, text))",
    ),
    "undo removes a neighbour that another has typed": Fault(
        "typing",
        "characters",
        "_still_there(inserted, text))",
        '_still_there((*inserted, *[(*r[:3], "") for r in text.value()[0][:1]]), text))',
    ),
    "a run may hang on a character that is still to come": Fault(
        "typing", "rules", "if hook != START and", "if False and"
    ),
    "a removal may name a character that is still to come": Fault(
        "typing",
        "rules",
        "if any(text.missing(*removal[:3]) for removal in edit.removals):",
        "if False:",
    ),
    "a text may grow past its limit": Fault(
        "typing", "rules", "shape, text.size,", "shape, 0,", schema=PLANS
    ),
    "one actor types in all texts": Fault(
        "typing",
        "unlinkable",
        "actor, counter = self._actor_ids.peek(purpose) insertions =",
        'actor, counter = self._actor_ids.peek(purpose := Writing("", None, False)); insertions =',
    ),
    "a caret shows in a hidden entity": Fault(
        "typing",
        "hidden-stickers",
        "if caret is None or not may_see(board, HOST, caret[0]): return None",
        "if caret is None or not may_see(board, HOST, caret[0]):\n        return caret",
        schema=PLANS,
    ),
    "a caret gives the author away": Fault(
        "typing",
        "carets",
        "if is_for_all or shown_entity(caret[0], board) else",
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
