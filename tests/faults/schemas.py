"""Mistakes in what reads a schema, for `test_simulator.py`."""

from dotboard.schema import KANBAN
from tests.sim.schemas import PLANS, SHELVES

IN_TYPES = {
    # name: (the profile, the checker, the module and the type; the sound code; the mistake)
    "a rule for an author's own is for everybody": (
        ("default", "rules", "sync.permissions", KANBAN),
        "rules = [rule for rule in rules if not rule.own]",
        "pass",
    ),
    "a strict rule spares facilitators": (
        ("conflicts", "rules", "sync.permissions", KANBAN),
        "and not any(rule.strict for rule in rules)",
        "",
    ),
    "a rule covers fields that it does not list": (
        ("default", "rules", "sync.permissions", PLANS),
        "and rule.covers(part.field)",
        "",
    ),
    "only the first part is held to the rules": (
        ("default", "rules", "sync.permissions", PLANS),
        "for part in parts:",
        "for part in parts[:1]:",
    ),
    "the hook is asked only about the first part": (
        ("conflicts", "rules", "sync.decider", KANBAN),
        "for part in parts]",
        "for part in parts[:1]]",
    ),
    "a fixed field is written again": (
        ("hostile", "rules", "crdt.validity", KANBAN),
        "if field.fixed and not is_new:",
        "if False:",
    ),
    "a reference may name what its writer cannot see": (
        ("reveal", "rules", "sync.checks", PLANS),
        "if seat.may_see(id) else None",
        "if seat.may_see(id) or operation.made else None",
    ),
    "a comment on a hidden entity is public": (
        ("reveal", "rules", "sync.secrecy", PLANS),
        "{hidden or any(",
        "{hidden or False and any(",
    ),
    "a comment is revealed though its target is withheld": (
        ("reveal", "hidden-stickers", "sync.secrecy", PLANS),
        "shown.discard(id)",
        "pass",
    ),
    "a public entity may refer to a hidden one": (
        ("reveal", "rules", "sync.permissions", PLANS),
        "if seat.is_hidden(target):",
        "if False:",
    ),
    "one operation may change hidden and public entities": (
        ("reveal", "rules", "sync.permissions", PLANS),
        "if len(secrecy) > 1:",
        "if False:",
    ),
    "a limit is one too high": (
        ("default", "rules", "crdt.census", PLANS),
        "in shown) + more > limit.n",
        "in shown) + more > limit.n + 1",
    ),
    "a limit counts what the user may not see": (
        ("reveal", "rules", "crdt.census", PLANS),
        "sum(visible(id) for id in counted if id not in shown)",
        "len(counted)",
    ),
    "a limit counts the trash": (
        ("default", "rules", "crdt.census", PLANS),
        "is None or is_deleted(self._state, id):",
        "is None:",
    ),
    "a limit misses the members of a holder that moves": (
        ("conflicts", "rules", "crdt.census", SHELVES),
        "self._with_members(subjects_of(delta).union(shown))",
        "subjects_of(delta).union(shown)",
    ),
    "a limit for each user is one for all": (
        ("conflicts", "rules", "crdt.census", KANBAN),
        "PER_USER: author",
        "PER_USER: None",
    ),
    "the parts of an operation share a sequence number": (
        ("default", "parts", "sync.log", KANBAN),
        "for part in range(1,",
        "for part in range(2,",
    ),
    "a rejection hands back only the first part": (
        ("default", "durability", "crdt.parts", PLANS),
        "else ops.Together(params)",
        "else params[0]",
    ),
    "undo takes back only the first write": (
        ("conflicts", "undo", "sync.undo", KANBAN),
        "for w in operation.writes if w.id != dot",
        "for w in operation.writes[:1] if w.id != dot",
    ),
    "an upgrade may remove a field": (
        ("faults", "upgrades", "sync.decider", KANBAN),
        "check_upgrade(ledger.schema, event)",
        "pass",
    ),
    "clients are not told of an upgrade": (
        ("conflicts", "convergence", "sync.client_core", KANBAN),
        'self._retype(message["schema"])',
        "pass",
    ),
    "a snapshot forgets an upgrade": (
        ("faults", "replay", "sync.snapshot", KANBAN),
        "ledger.stored_schema and ledger.stored_schema.data",
        "None",
    ),
}
