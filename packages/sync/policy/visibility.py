"""Who may see what.

`audience_of` decides it, from the schema's rules to read and from what is still private. Live
delivery, resumes, snapshots, history, search, exports, files, presence and refusals all ask that
function, directly or through `may_see`.

The other functions say what becomes hidden, and what shows again. An entity of a private kind is
hidden until the reveal, and so is a new entity that refers to a hidden entity. From the reveal on,
a hidden entity shows as soon as nothing holds it back. It is held back while it is in the trash,
even if only another entity has taken it there, while more of its author's drafts are to come, and
while it refers to a hidden entity. A vote is hidden while its secret ballot goes on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import Protocol, TypeAlias

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.operation import Operation
from ...crdt.state import State, outcome
from .audience import EVERYBODY, Audience, Reader, both, only_user
from .identity import NOBODY

IsHidden: TypeAlias = Callable[[Id], bool]


class Secrets(Protocol):
    """What is kept from whom on a board, now or ever since some point of its log."""

    def allowed(self, id: Id) -> Audience:
        """Whom the rules let read an entity or a vote: see `read_rules.py`."""

    def is_hidden(self, id: Id) -> bool: ...

    def author_of(self, id: Id) -> str | None:
        """The user of an entity or a vote. A client knows only whether that is its own user."""


def audience_of(board: Secrets, id: Id) -> Audience:
    """Who may see this entity or vote."""
    allowed = board.allowed(id)
    return both(allowed, privacy_of(board, id)) if board.is_hidden(id) else allowed


def privacy_of(board: Secrets, id: Id) -> Audience:
    """What is hidden is for its author alone, whomever else the rules would let read it."""
    return only_user(board.author_of(id) or NOBODY) if board.is_hidden(id) else EVERYBODY


def may_see(board: Secrets, reader: Reader | None, id: Id) -> bool:
    """With None as the reader, it tells whether everybody may."""
    audience = audience_of(board, id)
    return audience == EVERYBODY or (reader is not None and reader.is_in(audience))


def targets_of(doc: Doc, id: Id) -> list[Id]:
    """All that an entity refers to, concurrent values included, since each would be sent."""
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    if kind is None:
        return []
    return [
        target
        for name in kind.references
        for value in doc.stored(id, name)
        for target in kind.fields[name].targets(value)
    ]


def outcome_of(operation: Operation, doc: Doc) -> Doc:
    """Just the entities that an operation writes to, as it would leave them, less their texts."""
    return Doc(outcome(doc.state, operation.subjects, operation.delta), doc.schema)


def written_references(operation: Operation, doc: Doc) -> list[tuple[Id, Id]]:
    """Each entity that the operation gives a reference, with the reference's target."""
    return [
        (id, target)
        for id, name, value, _ in operation.writes
        for target in doc.schema.field_at(operation.kind_of(id, doc.kind_of), name).targets(value)
    ]


def reworded(doc: Doc, delta: State) -> set[Id]:
    """The entities in which a delta changes a field that people type in."""
    return {
        id
        for key, ids in delta.fields.items()
        for id in ids
        if doc.schema.field_at(doc.kind_of(id), key).type.holds_words
    }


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
        hidden = others == {True} or (draft and not others and doc.schema.can_hide)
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
