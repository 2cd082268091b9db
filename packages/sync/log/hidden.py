"""Which entities are hidden from all but their author.

An entity of a private kind is hidden until the reveal, and so is a new entity that refers to a
hidden entity. From the reveal on, a hidden entity shows as soon as nothing holds it back. It is
held back while it is in the trash, while more of its author's drafts are to come, and while it
refers to a hidden entity.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.operation import Operation
from ...crdt.state import merge, only, without_texts
from .rollback import Rollback

IsHidden = Callable[[Id], bool]


def targets_of(doc: Doc, id: Id) -> list[Id]:
    """All that an entity refers to, concurrent values included, since each would be sent."""
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    fields = kind.references if kind else ()
    return [entry[3] for name in fields for entry in doc.entries(id, name) if entry[3]]


def outcome_of(operation: Operation, doc: Doc) -> Doc:
    """Just the entities that an operation writes to, as it would leave them, less their texts."""
    before = only(without_texts(doc.state), operation.subjects)
    return Doc(merge(before, without_texts(operation.delta)), doc.schema)


def written_references(operation: Operation, doc: Doc) -> list[tuple[Id, Id]]:
    """Each entity that the operation gives a reference, with the reference's target."""
    kinds = doc.schema.kinds
    return [
        (id, value)
        for id, field, value, _ in operation.writes
        if value and field in kinds[doc.kind_of(id) or operation.made or ""].references
    ]


def secrecy_of(
    operation: Operation, doc: Doc, phase: str | None, is_hidden: IsHidden, draft: bool
) -> set[bool]:
    """For each entity that a valid operation writes to, whether it is hidden. A mix is refused."""
    dot, made = operation.dot, operation.made
    others = {is_hidden(id) for id in operation.subjects if not (made and id == dot)}
    if not made:
        return others
    if doc.schema.is_before_reveal(phase):
        hidden = doc.schema.kinds[made].private
    else:  # it may have been made before the reveal, with hidden entities or as a draft
        hidden = others == {True} or (draft and not others and bool(doc.schema.private_phase))
    references = written_references(operation, doc)
    return others | {hidden or any(id == dot != to and is_hidden(to) for id, to in references)}


def showable(free: Set[Id], is_hidden: IsHidden, targets: Callable[[Id], Iterable[Id]]) -> set[Id]:
    """The entities of `free` that refer to nothing that stays hidden.

    `free` has the hidden entities that only their references may still hold back.
    """
    referrers: defaultdict[Id, list[Id]] = defaultdict(list)
    for id in free:
        for target in targets(id):
            if is_hidden(target):
                referrers[target].append(id)
    shown, held = set(free), [target for target in referrers if target not in free]
    while held:
        for id in referrers.pop(held.pop(), ()):
            shown.discard(id)
            held.append(id)
    return shown


class Secrets:
    """Finds what is hidden by its owner, or by what it refers to, without a walk over all of it."""

    def __init__(self, rollback: Rollback) -> None:
        self._rollback = rollback
        self._by_owner: defaultdict[str | None, set[Id]] = defaultdict(set)
        self._referrers: defaultdict[Id, set[Id]] = defaultdict(set)
        """The entities that refer to each target. Entries are never removed, so some are stale."""

    def add(self, id: Id, owner: str | None, targets: Iterable[Id]) -> None:
        self._rollback.add(self._by_owner[owner], {id})
        for target in targets:
            self._referrers[target].add(id)

    def remove(self, id: Id, owner: str | None) -> None:
        self._rollback.remove(self._by_owner[owner], {id})

    def of(self, owner: str | None) -> Set[Id]:
        return self._by_owner.get(owner, frozenset())

    def with_referrers(self, ids: Set[Id], among: Set[Id]) -> set[Id]:
        """`ids`, and at least each entity of `among` that refers to them, directly or not."""
        found, unvisited = set(ids), list(ids)
        while unvisited:
            more = (self._referrers.get(unvisited.pop(), set()) & among) - found
            found |= more
            unvisited += more
        return found
