"""Drafts: the pending operations that a user made while they were told that nobody would see them.

A draft can reach the server after the reveal, for example when it was typed offline. So a draft is
sent with a mark if a later draft changes the same entity, or if the entity is in the trash. The
server keeps the entity hidden until the last draft has come, and others get only the result, as
they would have at the reveal.
"""

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields import Text
from ...crdt.fields.plain import Plain
from ...crdt.operation import read_operation
from ...crdt.register import MAX_SUPERSEDES, Register
from ...crdt.state import State, register_of, subjects_of
from ...protocol.client_messages import Op


class Drafts:
    def __init__(self) -> None:
        self._subjects: dict[Id, set[Id]] = {}
        self._last: dict[Id, Id] = {}

    def __contains__(self, dot: Id) -> bool:
        return dot in self._subjects

    def add(self, dot: Id, delta: State) -> None:
        self._subjects[dot] = subjects_of(delta)
        self._last.update(dict.fromkeys(self._subjects[dot], dot))

    def remove(self, dot: Id) -> None:
        for subject in self._subjects.pop(dot, ()):
            if self._last.get(subject) == dot:
                del self._last[subject]

    def marked(self, message: Op, doc: Doc) -> Op:
        """A draft's message, marked by what later drafts do. `engine` has all that is pending."""
        dot, subjects = message["dot"], self._subjects[message["dot"]]
        # What is in the trash counts as unfinished, since the server may refuse the delete.
        unshown = {id for id in subjects if self._last.get(id, dot) != dot or doc.is_deleted(id)}
        if not unshown:
            return message
        operation = read_operation(message["delta"])
        writes = [write for write in operation.writes if write.id in unshown]
        withdrawn = any(_is_withdrawn(dot, write.id, write.field, doc) for write in writes)
        if (edit := operation.splice) and edit.run:
            standing = doc.text(edit.id, edit.field).standing(*edit.run[:3])
            withdrawn = standing != edit.run[2] or doc.is_deleted(edit.id)
        finished = subjects - unshown
        marked: Op = {**message, "draft": "withdrawn" if withdrawn else "unfinished"}
        return {**marked, "finished": tuple(sorted(finished))} if finished else marked


def _is_withdrawn(dot: Id, id: Id, name: str, doc: Doc) -> bool:
    """Whether a write held typed text, and that has been replaced or is in the trash."""
    kind = doc.schema.kinds.get(doc.kind_of(id) or "")
    field = kind and kind.field(name)
    if not (field and isinstance(field.shape, Text | Plain)):
        return False
    stands = any(f"{actor}:{n}" == dot for _, actor, n, _ in doc.entries(id, name))
    return doc.is_deleted(id) or not stands


def self_sufficient(delta: State, state: State) -> State:
    """Make a draft replace all that earlier drafts replaced, since those may be refused."""
    fields = {
        name: {id: _covering(written, register_of(state, id, name)) for id, written in held.items()}
        for name, held in delta.fields.items()
    }
    return delta._replace(fields=fields)


def _covering(written: Register, held: Register) -> Register:
    entries, covered = written
    named = {entries[0][1], *dict(covered)}
    traces = [trace for trace in held[1] if trace[0] not in named]
    return entries, tuple(sorted([*covered, *traces][:MAX_SUPERSEDES]))
