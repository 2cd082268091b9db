"""Drafts: the pending operations that a user made while they were told that nobody would see them.

A draft can reach the server after the reveal, for example when it was typed offline. So a draft is
sent with a mark if a later draft changes the same entity, or if the entity is in the trash. The
server keeps the entity hidden until the last draft has come, and others get only the result, as
they would have at the reveal.
"""

from collections.abc import Callable
from functools import partial

from ...crdt.contributions import adds_in
from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fields.additive import additive
from ...crdt.operation import FieldWrite, Operation, read_operation
from ...crdt.schema.parts import DELETED
from ...crdt.state import contributions_in, subjects_of
from ...protocol.client_messages import Op
from ..policy.visibility import IsHidden, outcome_of, secrecy_of, showable, targets_of
from . import splices
from .outbox import Outbox


def is_draft(operation: Operation, doc: Doc, phase: str | None, is_hidden: IsHidden) -> bool:
    """Whether nobody else will see this operation, as far as the client knows.

    An operation that changes both private and public entities counts as a draft. The server refuses
    such a mix, but if the client has missed the reveal, the entities may all be public by now.
    """
    if not doc.schema.can_hide:
        return False
    secrecy = secrecy_of(operation, doc, phase, is_hidden, False)
    if True not in secrecy:
        return False
    if doc.schema.is_before_reveal(phase):
        return True
    after = outcome_of(operation, doc)
    hidden = {id for id in operation.subjects if False not in secrecy or is_hidden(id)}

    def is_in_trash(id: Id) -> bool:
        public = _public_needs(id, after, is_hidden)
        return after.is_deleted(id) or any(map(doc.tree.in_trash, public))

    free = {id for id in hidden if not is_in_trash(id)}
    return not showable(free, lambda id: id in hidden or is_hidden(id), partial(targets_of, after))


def is_being_published(id: Id, doc: Doc, outbox: Outbox, is_withheld: Callable[[Id], bool]) -> bool:
    """A pending operation that is no draft shows its entities, and what refers to them.

    An entity that has been in the trash all along stays hidden, and so does what refers to it.
    """
    published = [delta for dot, delta in outbox.pending().items() if not outbox.is_draft(dot)]
    written = set[Id]().union(*map(subjects_of, published))
    moved = {other for delta in published for other in delta.fields.get(DELETED, ())}
    reached, unvisited = {id}, [id]
    while unvisited:
        last = unvisited.pop()
        if doc.is_deleted(last) and last not in moved:
            return False
        targets = targets_of(doc, last)
        unvisited += [target for target in targets if target not in reached and is_withheld(target)]
        reached.update(unvisited)
    return not reached.isdisjoint(written)


def is_thrown_away(id: Id, doc: Doc, confirmed: Doc, is_hidden: IsHidden) -> bool:
    """Whether an entity is deleted, or below a public one whose deletion the server has yet to get.

    Below any other entity in the trash, the server keeps it hidden by itself.
    """
    public = _public_needs(id, doc, is_hidden)
    return doc.is_deleted(id) or any(
        doc.tree.in_trash(target) and not confirmed.tree.in_trash(target) for target in public
    )


def _public_needs(id: Id, doc: Doc, is_hidden: IsHidden) -> list[Id]:
    """The entities that this one stands in or cascades from, and that are not hidden."""
    link = doc.tree.link(id)
    return [target for target, _ in (link.needs if link else ()) if not is_hidden(target)]


def marked(message: Op, doc: Doc, outbox: Outbox, is_thrown_away: Callable[[Id], bool]) -> Op:
    """A draft's message, marked by what later drafts do. `doc` has all that is pending."""
    dot, subjects = message["dot"], subjects_of(message["delta"])
    # What is in the trash counts as unfinished, since the server may refuse the delete.
    trash = set(filter(is_thrown_away, subjects))
    unshown = trash | {id for id in subjects if outbox.last_draft_of(id) not in (None, dot)}
    if not unshown:
        return message
    operation = read_operation(message["delta"])
    writes = [write for write in operation.writes if write.id in unshown]
    withdrawn = any(_is_withdrawn(dot, write, doc, write.id in trash) for write in writes)
    if operation.splice:
        withdrawn = splices.is_withdrawn(operation.splice, doc, bool(trash))
    finished = subjects - unshown
    message = {**message, "draft": "withdrawn" if withdrawn else "unfinished"}
    return {**message, "finished": tuple(sorted(finished))} if finished else message


def _is_withdrawn(dot: Id, write: FieldWrite, doc: Doc, is_in_trash: bool) -> bool:
    """Whether a write held typed text, and that has been replaced, removed or put in the trash."""
    id, name, value, _ = write
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    field = kind and kind.field(name)
    if not (field and field.type.holds_words):
        return False
    if additive(field):
        added = adds_in((1, *split_dot(dot), value)).keys()
        stands = added <= contributions_in(doc.state, id, name).standing.keys()
    else:
        stands = any(f"{actor}:{n}" == dot for _, actor, n, _ in doc.entries(id, name))
    return is_in_trash or not stands
