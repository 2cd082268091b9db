"""Mistakes in what reads a schema, for `test_simulator.py`."""

from dotboard.schema import KANBAN
from tests.faults.fault import Fault
from tests.sim.schemas import PLANS, SHELVES

IN_TYPES = {
    "a rule for an author's own is for everybody": Fault(
        "default",
        "rules",
        "rules = [rule for rule in rules if not rule.own]",
        "pass",
        schema=KANBAN,
    ),
    "a strict rule spares facilitators": Fault(
        "conflicts", "rules", "rule.strict and rule.covers(field)", "False", KANBAN, "crdt"
    ),
    "a rule covers fields that it does not list": Fault(
        "default", "rules", "and r.covers(field)", "", schema=PLANS
    ),
    "only the first part is held to the rules": Fault(
        "default",
        "rules",
        "made_in).check(parts)",
        "made_in).check(parts[:1])",
        schema=PLANS,
    ),
    "the hook is asked only about the first part": Fault(
        "conflicts",
        "rules",
        "[p.params for p in parts]",
        "[p.params for p in parts[:1]]",
        schema=KANBAN,
    ),
    "a fixed field is written again": Fault(
        "hostile",
        "rules",
        "if field.fixed and not is_new:",
        "if False:",
        schema=KANBAN,
        package="crdt",
    ),
    "a reference may name what its writer cannot see": Fault(
        "reveal",
        "rules",
        "if policy.may_see(id) else None",
        "if policy.may_see(id) or operation.made else None",
        schema=PLANS,
    ),
    "a comment on a hidden entity is public": Fault(
        "reveal", "rules", "{hidden or any(", "{hidden or False and any(", schema=PLANS
    ),
    "a comment is revealed though its target is withheld": Fault(
        "reveal", "hidden-stickers", "shown.discard(id)", "pass", schema=PLANS
    ),
    "a public entity may refer to a hidden one": Fault(
        "reveal", "rules", "if not may_see(board, HOST, target):", "if False:", schema=PLANS
    ),
    "one operation may change hidden and public entities": Fault(
        "reveal", "rules", "if len(secrecy) > 1:", "if False:", schema=PLANS
    ),
    "a limit is one too high": Fault(
        "default",
        "rules",
        "max(self.limit.n, len(before))",
        "max(self.limit.n + 1, len(before))",
        schema=PLANS,
        package="crdt",
    ),
    "a limit counts what the user may not see": Fault(
        "reveal",
        "rules",
        "set(filter(visible, before - shown))",
        "before - shown",
        schema=PLANS,
        package="crdt",
    ),
    "a limit counts the trash": Fault(
        "default",
        "rules",
        "if is_limited and not is_deleted(state, id) else",
        "if is_limited else",
        schema=PLANS,
        package="crdt",
    ),
    "a limit misses the members of a holder that moves": Fault(
        "conflicts",
        "rules",
        "for id in others - self._counted}",
        "for id in ()}",
        schema=SHELVES,
        package="crdt",
    ),
    "a limit for each user is one for all": Fault(
        "conflicts", "rules", "PER_USER: author", "PER_USER: None", schema=KANBAN, package="crdt"
    ),
    "the parts of an operation share a sequence number": Fault(
        "default", "parts", "for part in range(1,", "for part in range(2,", schema=KANBAN
    ),
    "a rejection hands back only the first part": Fault(
        "default",
        "durability",
        "joined([part.params for part in parts])",
        "parts[0].params",
        schema=PLANS,
        package="crdt",
    ),
    "undo takes back only the first write": Fault(
        "conflicts",
        "undo",
        "for w in operation.writes if w.id != dot",
        "for w in operation.writes[:1] if w.id != dot",
        schema=KANBAN,
    ),
    "an upgrade may remove a field": Fault(
        "faults",
        "upgrades",
        "step = check_upgrade(",
        "step = None and check_upgrade(",
        schema=KANBAN,
    ),
    "clients are not told of an upgrade": Fault(
        "conflicts", "convergence", 'self._set_schema(message["schema"])', "pass", schema=KANBAN
    ),
    "a snapshot forgets an upgrade": Fault(
        "faults",
        "replay",
        "board.stored_schema and board.stored_schema.data",
        "None",
        schema=KANBAN,
    ),
}
