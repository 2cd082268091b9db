"""Reads the log's records, and the deltas in them."""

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
    removed: list[CharId]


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
            return Operation((id,), splice=_read_splice(id, name[1:], *text[:2]))
        for id, ([entry], covered) in registers.items():
            puts.append(FieldWrite(id, name, Write(*entry), covered))
            subjects[id] = None
    for id, (kind, lamport) in entities.items():
        return Operation(tuple(subjects), tuple(puts), id, kind, lamport)
    return Operation(tuple(subjects), tuple(puts))


def _read_splice(id: str, field: str, runs: Any, ranges: Any) -> Splice:
    removed = [(actor, first + n) for actor, first, length in ranges for n in range(length)]
    for actor, first, _, hook, characters in runs:
        inserted = {(actor, counter): text for counter, text in enumerate(characters, first)}
        return Splice(id, field, inserted, (hook[:2], hook[2]), removed)
    return Splice(id, field, {}, (("", 0), 1), removed)


class Entry(NamedTuple):
    seq: int
    user: str
    dot: str
    type: str
    """created, op, part, command, schema, refused, archive or forget."""
    content: Any
    """It depends on the type: the delta of an op, the reason of a refusal, and so on."""
    body: bytes
    name: str
    operation: Operation | None = None
    held: tuple[str, ...] = ()
    """The entities of an operation that the server says it holds back from others."""


def read_entry(seq: int, body: bytes) -> Entry:
    _, _, user, name, dot, type, *rest = msgpack.unpackb(body, use_list=False)
    if type != "op":
        return Entry(seq, user, dot, type, rest[type == "refused"] if rest else None, body, name)
    delta, _, held, *_ = rest
    operation = read_delta(delta)
    return Entry(seq, user, dot, type, delta, body, name, operation, held)
