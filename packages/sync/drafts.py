"""Drafts: the pending operations that a user made while they were told that nobody would see them.

A draft can reach the server after the reveal, for example when it was typed offline. So each one
that a later draft goes on from is marked as it is sent. The server keeps the sticker hidden until
the last draft has come, and others get only the result, as they would have at the reveal.
"""

from ..crdt.dots import Id
from ..crdt.fields import CUSTOM, DELETED, FIELDS
from ..crdt.reader import winner
from ..crdt.register import MAX_SUPERSEDES, Register, live
from ..crdt.state import State, register_of
from ..crdt.values import Plain, Text
from ..protocol.client_messages import DraftMark


class Drafts:
    def __init__(self) -> None:
        self._subjects: dict[Id, Id] = {}
        self._last: dict[Id, Id] = {}

    def __contains__(self, dot: Id) -> bool:
        return dot in self._subjects

    def add(self, dot: Id, delta: State) -> None:
        [subject] = set[Id]().union(*delta.fields.values())
        self._subjects[dot], self._last[subject] = subject, dot

    def remove(self, dot: Id) -> None:
        subject = self._subjects.pop(dot, None)
        if subject and self._last.get(subject) == dot:
            del self._last[subject]

    def mark(self, dot: Id, delta: State, state: State) -> DraftMark | None:
        """What to tell the server of a pending operation. `state` holds all that is pending."""
        subject = self._subjects.get(dot)
        if subject is None or self._last.get(subject, dot) == dot:
            return None
        for name, registers in delta.fields.items():
            if isinstance(FIELDS.get(name, CUSTOM).shape, Text | Plain):
                replaced = registers[subject][0][0] not in live(register_of(state, subject, name))
                if replaced or winner(state, subject, DELETED):
                    return "withdrawn"
        return "unfinished"


def self_sufficient(delta: State, state: State) -> State:
    """A draft that also covers what earlier drafts covered, since the server may refuse those."""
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
