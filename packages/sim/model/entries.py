"""Reads the log's records, and the deltas in them."""

import re
from typing import Any, NamedTuple

import msgpack

_MARK = re.compile(rb"a-\w++[:.]\d+")


def marks_in(data: bytes) -> list[bytes]:
    """The dots and the texts of a simulated run, in bytes of any encoding."""
    return _MARK.findall(data)


class Write(NamedTuple):
    lamport: int
    actor: str
    counter: int
    value: Any


class Put(NamedTuple):
    """A write to one field of one entity."""

    id: str
    field: str
    write: Write
    supersedes: tuple[tuple[str, int], ...]


class Deed(NamedTuple):
    """One operation."""

    subjects: tuple[str, ...] = ()
    """The entities that it makes or writes to."""
    puts: tuple[Put, ...] = ()
    new: str = ""
    """The id of the entity that it makes, if any. `kind` and `lamport` are that entity's."""
    kind: str = ""
    lamport: int = 0
    vote_for: str = ""
    unvote: str = ""


def read_delta(delta: Any) -> Deed:
    entities, fields, votes, tombstones = delta
    for target in votes.values():
        return Deed(vote_for=target)
    for vote in tombstones:
        return Deed(unvote=vote)
    puts, subjects = [], dict.fromkeys(entities)
    for name, registers in fields.items():
        for id, ([entry], covered) in registers.items():
            puts.append(Put(id, name, Write(*entry), covered))
            subjects[id] = None
    for id, (kind, lamport) in entities.items():
        return Deed(tuple(subjects), tuple(puts), id, kind, lamport)
    return Deed(tuple(subjects), tuple(puts))


class Entry(NamedTuple):
    seq: int
    user: str
    dot: str
    type: str
    """created, op, part, command, schema or refused."""
    content: Any
    """The settings, the delta, nothing, the command, the schema, or the reason."""
    body: bytes
    deed: Deed | None = None
    held: tuple[str, ...] = ()
    """The entities of an operation that the server says it holds back from others."""


def read_entry(seq: int, body: bytes) -> Entry:
    _, _, user, _, dot, type, *rest = msgpack.unpackb(body, use_list=False)
    if type != "op":
        return Entry(seq, user, dot, type, rest[type == "refused"] if rest else None, body)
    delta, hidden, held = rest[0], rest[1], rest[2] if rest[2:] else None
    deed = read_delta(delta)
    if held is None:
        held = deed.subjects if hidden else ()
    return Entry(seq, user, dot, type, delta, body, deed, held)
