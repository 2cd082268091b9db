"""Mistakes in drafts and in text that merges by character, for `test_simulator.py`."""

from tests.sim.schemas import PLANS

IN_TYPING = {
    # name: (the profile, the checker, the module and the type; the sound code; the mistake)
    "an operation on a private and a public entity is no draft": (
        ("reveal", "withdrawn", "sync.standpoint", PLANS),
        "if True not in (secrecy := secrecy_of(",
        "if {True} != (secrecy := secrecy_of(",
    ),
    "the last draft is never marked": (
        ("reveal", "withdrawn", "sync.drafts"),
        "!= dot or engine.is_deleted(id)}",
        "!= dot}",
    ),
    "a draft whose characters were removed is not marked": (
        ("reveal", "withdrawn", "sync.drafts", PLANS),
        "standing != edit.run[2] or",
        "",
    ),
    "a splice removes one character too few": (
        ("typing", "characters", "crdt.ops.splice"),
        "tree.ranges(start, remove) if remove else",
        "tree.ranges(start, remove - 1) if remove > 1 else",
    ),
    "a keystroke that joins an operation is not sent": (
        ("typing", "characters", "sync.editor"),
        'self._sender.unanswered[dot] = {"type": "op", "dot": dot, "delta": whole}',
        "pass",
    ),
    "a rejection lacks the splices that hung on it": (
        ("typing", "characters", "sync.editor"),
        "deltas.append(self.local.pending[other])",
        "pass",
    ),
    "undo does not type again what a splice removed": (
        ("typing", "characters", "sync.text_undo"),
        "for span in tree.sequence if gone else ():",
        "for span in ():",
    ),
    "undo removes a neighbour that another has typed": (
        ("typing", "characters", "sync.text_undo"),
        "for span in standing), insertions",
        "for span in (tree.sequence if standing else ()) if span.text), insertions",
    ),
    "a run may hang on a character that is still to come": (
        ("typing", "rules", "sync.text_checks"),
        "if hook != START and",
        "if False and",
    ),
    "a removal may name a character that is still to come": (
        ("typing", "rules", "sync.text_checks"),
        "if None in counts:",
        "if False:",
    ),
    "a text may grow past its limit": (
        ("typing", "rules", "sync.text_checks", PLANS),
        "shape, text.size,",
        "shape, 0,",
    ),
    "splices use the actor that writes": (
        ("typing", "secret-ballot", "sync.standpoint"),
        "TextVoice(id, field, self.standing.phase, self.is_private(id))",
        '"write"',
    ),
    "a caret shows in a hidden entity": (
        ("typing", "hidden-stickers", "sync.presence", PLANS),
        "if caret is None or caret[0] in ledger.hidden: return None",
        "if caret is None or caret[0] in ledger.hidden:\n        return caret",
    ),
    "a caret gives the author away": (
        ("typing", "carets", "sync.presence", PLANS),
        "if is_for_all or ledger.shows_authors else",
        "if True else",
    ),
    "a caret stands before its character": (
        ("typing", "carets", "crdt.anchors"),
        "counter - span.counter + 1",
        "counter - span.counter",
    ),
    "an erasure leaves the user's characters": (
        ("typing", "forgetting", "sync.erasing"),
        "without(held, self._actors)",
        "held",
    ),
}
