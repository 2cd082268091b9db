"""Keeps the recovery after a restored backup from showing work to more readers than it had.

The backup may be from before somebody else made an entity secret. What the user has written there
since would then reach everybody. Such work is not sent, and comes back as a rejection.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.operation import Operation, read_operation
from ..policy.audience import EVERYBODY, Audience, Reader, both
from ..policy.read_rules import above, bears_on_reading, own_audience
from ..refusal import Refusal

EXPOSED = Refusal("forbidden", "the restored board would show this to people who could not read it")


def checked(
    operations: Iterable[Operation], old: Doc, new: Doc
) -> Iterator[tuple[Operation, bool]]:
    """Each rebuilt operation, in sending order, and whether it may be sent."""
    if not old.schema.restricted_kinds:
        yield from ((operation, True) for operation in operations)
        return
    trial = new.copy()

    def takes(operation: Operation) -> bool:
        trial.checkpoint()
        trial.join(operation.delta)
        if _only_decides_access(operation, old) or not any(
            _is_wider(id, trial, old) for id in operation.subjects
        ):
            trial.keep()
            return True
        trial.roll_back()
        return False

    for operation in operations:
        if takes(operation):
            yield operation, True
        elif operation.made and takes(closed := _with_conditions(operation, old)):
            yield closed, True
        else:
            yield operation, False


def _only_decides_access(operation: Operation, old: Doc) -> bool:
    """Such a write may be one of several that make an entity secret again."""
    is_write = not (operation.made or operation.splice)
    return is_write and all(bears_on_reading(old.schema, w.field) for w in operation.writes)


def _is_wider(id: Id, doc: Doc, old: Doc) -> bool:
    now, before = _audience(doc, id), _audience(old, id)
    readers = map(Reader._make, product({user for user, _ in now}, doc.schema.all_roles, [()]))
    return any(reader.is_in(now) and not reader.is_in(before) for reader in readers)


def _audience(doc: Doc, id: Id) -> Audience:
    """Authors are left out, since an entity's author stays the same."""
    audience, chain = EVERYBODY, [id]
    for one in chain:  # The list grows meanwhile.
        audience = both(audience, own_audience(doc, one, None))
        chain += [upper for upper in above(doc, one) if upper not in chain]
    return audience


def _with_conditions(creation: Operation, old: Doc) -> Operation:
    """The creation, with the value that showed in each field that a `when` of its kind tests."""
    id, fields = creation.dot, dict(creation.delta.fields)
    for rule in old.schema.rules("read", creation.made or ""):
        for name in rule.when or ():
            if entries := old.entries(id, name):
                entry = creation.lamport, *split_dot(id), entries[0][3]
                fields[name] = {**fields.get(name, {}), id: ((entry,), ())}
    return read_operation(creation.delta._replace(fields=fields))
