"""The lamport of a new operation. Hidden work raises no stamp of other work.

With one clock for everything, a person's private stickers would be numbered 1, 2, 3, and their next
public write would tell how many they had made. So a draft follows only the entities that it is
about. Any other operation also follows the *public lamport*, which is the same for everybody who
has seen the same board.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from ...crdt.contributions import Contributions
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fugue.value import is_text
from ...crdt.operation import Operation
from ...crdt.register import Register
from ...crdt.state import State, name_in
from ...crdt.values import MAX_INT
from ..policy.visibility import IsHidden, targets_of, written_references


def lamport_for(operation: Operation, doc: Doc, is_hidden: IsHidden, public: int) -> int:
    """The lamport that an operation should have, whichever it has now.

    `public` is 0 for a draft, and the public lamport for any other operation.
    """
    targets = {target for _, target in written_references(operation, doc)} & doc.entities.keys()
    # What refers to one entity is listed by birth, as comments are, so a new one must come last.
    referrers = _referrers(doc, set(filter(is_hidden, targets)))
    births = (doc.entities[id][1] for id in chain(targets, referrers))
    return min(max(public, *births, *_stamps_on(doc.state, operation.subjects), 0) + 1, MAX_INT)


def public_lamport(state: State, is_hidden: IsHidden) -> int:
    """The greatest lamport in a state or a delta, among the entities that everybody can see."""
    greatest = 0
    # The newest come first, so that `is_hidden` is asked about few.
    for id, (_, born) in reversed([*state.entities.items()]):
        if born > greatest and not is_hidden(id):
            greatest = born
    for key, registers in state.fields.items():
        for id, held in () if is_text(key) else registers.items():
            if (stamp := _last_stamp(held)) > greatest and not is_hidden(id):
                greatest = stamp
    return greatest


def _stamps_on(state: State, ids: Iterable[Id]) -> Iterator[int]:
    tables = [table for key, table in state.fields.items() if not is_text(key)]
    for id in filter(state.entities.__contains__, ids):
        yield state.entities[id][1]
        yield from (_last_stamp(table[id]) for table in tables if id in table)


def _last_stamp(held: Register | Contributions) -> int:
    if isinstance(held, Contributions):
        return held.lamport
    return held[0][0][0] if held[0] else 0


def _referrers(doc: Doc, targets: set[Id]) -> set[Id]:
    if not targets:
        return set()
    names = {name for kind in doc.schema.kinds.values() for name in kind.references}
    candidates = {
        id for key, ids in doc.state.fields.items() if name_in(key) in names for id in ids
    }
    return {id for id in candidates if not targets.isdisjoint(targets_of(doc, id))}
