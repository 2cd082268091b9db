"""Keeps the recovery after a restored backup from showing work to more readers than it had.

The backup may be from before somebody else made an entity secret. What the user has written there
since would then reach everybody. Such work is not sent, whether the server had it before or not,
and comes back as a rejection.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import product

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.operation import Operation, read_operation
from ...crdt.schema.parts import DELETED, split_path
from ...schema import Schema
from ..policy.audience import EVERYBODY, NO_ONE, Audience, Reader, both
from ..policy.read_rules import above, own_audience
from ..refusal import Refusal

EXPOSED = Refusal("forbidden", "the restored board would show this to people who could not read it")


def checked(
    rebuilt: Iterable[Operation],
    old: Doc,
    new: Doc,
    pending: Iterable[Sequence[Operation]] = (),
    withheld: Set[Id] = frozenset(),
) -> Iterator[tuple[Operation, bool]]:
    """Each rebuilt operation in sending order, then each pending one, and whether it may be sent.

    The pending operations come by transaction, and one transaction is sent whole or not at all.
    No work on the entities in `withheld` may be sent.
    """
    if not (old.schema.restricted_kinds or withheld):
        yield from ((operation, True) for operation in rebuilt)
        return
    old, trial, deciding = old.copy(), new.copy(), fields_that_decide(old.schema)

    def only_decides(one: Operation) -> bool:
        fields = ((old.kind_of(write.id), write.field) for write in one.writes)
        return not (one.made or one.splice) and deciding.issuperset(fields)

    def takes(*operations: Operation) -> bool:
        # A write that only decides who reads may be one of several that make an entity secret
        # again. So it may leave the entity to the readers that the restored board has given it.
        readers = [
            (id, _audience(old, id) | (_audience(trial, id) if only_decides(one) else NO_ONE))
            for one in operations
            for id in one.subjects
        ]
        if not withheld.isdisjoint(id for id, _ in readers):
            return False
        trial.checkpoint()
        for one in operations:
            trial.join(one.delta)
        if any(_is_wider(id, trial, audience) for id, audience in readers):
            trial.roll_back()
            return False
        trial.keep()
        return True

    for operation in rebuilt:
        if takes(operation):
            yield operation, True
        elif operation.made and takes(closed := _with_conditions(operation, old)):
            yield closed, True
        else:
            yield operation, False
    for transaction in pending:
        for operation in transaction:
            old.join(operation.delta)
        yield from product(transaction, [takes(*transaction)])


def restricted_in(doc: Doc) -> set[Id]:
    """The entities that not everybody may read."""
    ids = doc.entities if doc.schema.restricted_kinds else ()
    return {id for id in ids if _audience(doc, id) != EVERYBODY}


def fields_that_decide(schema: Schema) -> set[tuple[str, str]]:
    """The fields that bear on who reads an entity, each after its kind."""
    found: set[tuple[str, str]] = set()
    for name, kind in schema.kinds.items():
        found.update(product([name], [DELETED, *kind.dependencies]))
        for path in (path for rule in schema.rules("read", name) for path in rule.paths):
            reference, tested = split_path(path)
            ends = kind.fields[reference].type.target_kinds if reference else ()
            found.update([(name, reference or tested), *product(ends, [tested])])
    return found


def _is_wider(id: Id, doc: Doc, before: Audience) -> bool:
    now = _audience(doc, id)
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
