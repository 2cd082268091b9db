"""Reads the log's records, and the deltas in them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import msgpack

CharId: TypeAlias = tuple[str, int]


class Write(NamedTuple):
    lamport: int
    actor: str
    counter: int
    value: Any


class FieldWrite(NamedTuple):
    """A write to one field of one entity."""

    id: str
    field: str
    write: Write
    supersedes: tuple[tuple[str, int], ...]


class Splice(NamedTuple):
    id: str
    field: str
    inserted: dict[CharId, str]
    hook: tuple[CharId, int]
    """The character that the first new one hangs on, and its side."""
    levels: dict[tuple[CharId, str], int]
    """The new level of each character and remover. At an odd level, the removal stands."""
    kept: dict[CharId, str]
    """The characters whose removal it takes back."""

    @property
    def removed(self) -> list[CharId]:
        return [id for (id, _), level in self.levels.items() if level % 2]


class Operation(NamedTuple):
    """One operation."""

    subjects: tuple[str, ...] = ()
    """The entities that it makes or writes to."""
    puts: tuple[FieldWrite, ...] = ()
    new: str = ""
    """The id of the entity that it makes, if any. `kind` and `lamport` are that entity's."""
    kind: str = ""
    lamport: int = 0
    vote_for: str = ""
    unvote: str = ""
    splice: Splice | None = None


def read_delta(delta: Any) -> Operation:
    entities, fields, votes, tombstones = delta
    for target in votes.values():
        return Operation(vote_for=target)
    for vote in tombstones:
        return Operation(unvote=vote)
    puts, subjects = [], dict.fromkeys(entities)
    for name, registers in fields.items():
        if name[0] == "~":
            [(id, text)] = registers.items()
            return Operation((id,), splice=_read_splice(id, name[1:], text))
        for id, ([entry], covered) in registers.items():
            puts.append(FieldWrite(id, name.lstrip("+"), Write(*entry), covered))
            subjects[id] = None
    for id, (kind, lamport) in entities.items():
        return Operation(tuple(subjects), tuple(puts), id, kind, lamport)
    return Operation(tuple(subjects), tuple(puts))


def _read_splice(id: str, field: str, text: Any) -> Splice:
    runs, removals, _, stretches = text
    levels = {
        ((actor, first + n), remover): level
        for actor, first, length, level, remover in removals
        for n in range(length)
    }
    kept = {id: c for actor, n, _, back in stretches for id, c in _characters(actor, n, back)}
    for actor, first, _, hook, characters in runs:
        inserted = dict(_characters(actor, first, characters))
        return Splice(id, field, inserted, (hook[:2], hook[2]), levels, kept)
    return Splice(id, field, {}, (("", 0), 1), levels, kept)


def _characters(actor: str, first: int, text: str) -> list[tuple[CharId, str]]:
    return [((actor, counter), character) for counter, character in enumerate(text, first)]


class Copy(NamedTuple):
    """A message that came to a server under some dot. A resend may be marked differently."""

    user: str
    role: str | None
    """The role that the host gave the connection, if it did not come by an invite."""
    invite: str | None
    delta: Any
    draft: str | None
    finished: tuple[str, ...]
    before_reveal: bool
    signed: bool
    undo: bool


def read_copy(user: str, role: str | None, invite: str | None, message: Mapping[str, Any]) -> Copy:
    marks = message.get("delta"), message.get("draft"), message.get("finished", ())
    flags = (bool(message.get(flag)) for flag in ("before_reveal", "signed", "undo"))
    return Copy(user, role, invite, *marks, *flags)


class Entry(NamedTuple):
    seq: int
    user: str
    dot: str
    type: str
    """created, op, part, command, schema, upgrade, refused, archive, forget or close_invites."""
    content: Any
    """It depends on the type: the delta of an op, the reason of a refusal, and so on."""
    body: bytes
    name: str
    invite: str
    """The invite that the user came by, in their first entry through it."""
    copies: tuple[Copy, ...]
    """All that the user had sent under this dot. The log does not say which copy counted."""
    operation: Operation | None = None
    held: tuple[str, ...] = ()
    """The entities of an operation that the server says it holds back from others."""
    signed: bool = False
    undo: bool = False
    more: bool = False
    """The next operation belongs to the same transaction."""
    released: tuple[str, ...] = ()
    """The hidden entities that the server says a refusal lets show."""
    withheld: tuple[str, ...] = ()
    """The hidden entities from which the server says a refused draft would have taken words."""
    version: str = ""
    """What clients call the type that an upgrade brings."""


def read_entry(seq: int, body: bytes, arrived: Mapping[str, list[Copy]] = {}) -> Entry:
    """`arrived` has the messages that servers have been sent, by dot."""
    _, _, user, name, dot, invite, type, *rest = msgpack.unpackb(body, use_list=False)
    copies = tuple(copy for copy in arrived.get(dot, ()) if copy.user == user)
    entry = Entry(seq, user, dot, type, rest[0] if rest else None, body, name, invite, copies)
    if type == "op":
        delta, _, held, _, _, _, signed, undo, more = rest
        operation = read_delta(delta)
        return entry._replace(operation=operation, held=held, signed=signed, undo=undo, more=more)
    if type == "refused":
        _, reason, _, released, withheld = rest
        return entry._replace(content=reason, released=released, withheld=withheld)
    if type == "upgrade":
        return entry._replace(version=rest[2]["version"])
    return entry._replace(content=rest) if type in ("created", "close_invites") else entry
