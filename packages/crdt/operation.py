"""Reads a delta back as one operation. A server never takes a client's word for what it did.

An operation is a vote, an unvote, a splice, or up to `MAX_WRITES` writes and at most one creation,
all under one dot and one stamp.
"""

from typing import Any, NamedTuple

from .dots import Clock, Id, split_dot
from .errors import InvalidOperation, Oversized
from .fugue.value import Range, Run
from .register import MAX_SUPERSEDES, Covered
from .schema.model import Schema
from .state import State, holds_text
from .validity import (
    Find,
    check_creation,
    check_value,
    has_field,
    require,
    text_field,
    votable_kinds,
)
from .values import to_json

MAX_WRITES = 500
MAX_DELTA_BYTES = 255 * 1024
"""Measured as JSON, the longer of the two codecs. The delta and its envelope then fit a frame."""


class FieldWrite(NamedTuple):
    id: Id
    field: str
    value: Any
    supersedes: Covered


class TextEdit(NamedTuple):
    id: Id
    field: str
    run: Run | None
    removed: tuple[Range, ...]

    @property
    def inserted(self) -> str:
        return self.run[4] if self.run else ""

    @property
    def blanked(self) -> int:
        """How many of the inserted characters are gone, as all are once their user is erased."""
        return self.run[2] - len(self.run[4]) if self.run else 0


class Operation(NamedTuple):
    dot: Id
    lamport: int
    """1 for a vote, an unvote or a splice, which have no stamp."""
    delta: State
    made: str | None = None
    """The kind of the entity that it creates, whose id is `dot`."""
    writes: tuple[FieldWrite, ...] = ()
    """Sorted by entity and then by field. They include the first values of the new entity."""
    vote_for: Id | None = None
    unvote: Id | None = None
    splice: TextEdit | None = None

    @property
    def subjects(self) -> list[Id]:
        """The entities that it creates or writes to."""
        if self.splice:
            return [self.splice.id]
        written = [write.id for write in self.writes]
        return list(dict.fromkeys([self.dot, *written] if self.made else written))

    @property
    def first_values(self) -> dict[str, Any]:
        return {write.field: write.value for write in self.writes if write.id == self.dot}


def read_operation(delta: State) -> Operation:
    """Check a delta's structure, which needs no board and no schema."""
    entities, fields, votes, tombstones = delta
    try:
        if not (votes or tombstones):
            return _read_splice(delta) if holds_text(delta) else _read_writes(delta)
        if entities or fields or (votes and tombstones):
            raise InvalidOperation("the delta is not that of one operation: a vote is never a part")
        if votes:
            [(dot, target)] = votes.items()
            return Operation(dot, 1, delta, vote_for=target)
        [(vote, [dot])] = tombstones.items()
        return Operation(dot, 1, delta, unvote=vote)
    except InvalidOperation:
        raise
    except (ValueError, TypeError) as error:  # too many parts, or too few, for any operation
        raise InvalidOperation("the delta is not that of one operation") from error


def _read_splice(delta: State) -> Operation:
    if delta.entities or len(delta.fields) > 1:
        raise InvalidOperation("the delta is not that of one operation: a splice is never a part")
    [(key, texts)] = delta.fields.items()
    [(id, (runs, removed, marks))] = texts.items()
    [(actor, counter, *_)] = runs + marks
    edit = TextEdit(id, key[1:], runs[0] if runs else None, removed)
    return Operation(Clock(actor, counter, 1).dot, 1, delta, splice=edit)


def _read_writes(delta: State) -> Operation:
    stamps, writes, made = set(), [], None
    if delta.entities:
        [(id, (made, lamport))] = delta.entities.items()
        stamps.add((lamport, *split_dot(id)))
    for name, registers in delta.fields.items():
        for id, ([(lamport, actor, counter, value)], covered) in registers.items():
            stamps.add((lamport, actor, counter))
            writes.append(FieldWrite(id, name, value, covered))
            if covered:
                _check_covers(covered, actor, id in delta.entities)
    _check_count(len(writes))
    [(lamport, actor, counter)] = stamps
    dot = Clock(actor, counter, lamport).dot
    return Operation(dot, lamport, delta, made, tuple(sorted(writes)))


def _check_covers(covered: Covered, actor: str, is_new: bool) -> None:
    if len(covered) > MAX_SUPERSEDES:
        raise Oversized(f"a write supersedes {MAX_SUPERSEDES} entries at most")
    if is_new or actor in dict(covered):
        raise InvalidOperation("the delta is not that of one operation: it covers what it cannot")


def check_operation(operation: Operation, find: Find, schema: Schema) -> None:
    """Raise unless the functions of `ops` could have made this operation on this board."""
    if operation.vote_for:
        require(find, operation.vote_for, votable_kinds(schema))
    if operation.splice:
        if operation.splice.blanked:
            raise InvalidOperation("a splice cannot remove what it inserts")
        text_field(find, schema, *operation.splice[:2])
    if operation.made:
        dot, outer = operation.dot, find

        def find(id: Id) -> tuple[str, int] | None:
            return operation.delta.entities.get(id) or outer(id)

        check_creation(find, schema, operation.made, operation.first_values)
    for id, name, value, _ in operation.writes:
        if not (operation.made and id == dot):
            if not (find(id) or has_field(schema, name)):
                raise InvalidOperation(f"no kind of this board has a field {name!r}")
            check_value(find, schema, require(find, id, schema.kinds, "entity"), name, value)


def check_limits(delta: State) -> State:
    """The delta, unless it is too large to be sent as one operation."""
    _check_count(sum(map(len, delta.fields.values())))
    if (size := len(to_json(delta).encode())) > MAX_DELTA_BYTES:
        raise Oversized(f"an operation may be {MAX_DELTA_BYTES:,} bytes at most, not {size:,}")
    return delta


def _check_count(writes: int) -> None:
    if writes > MAX_WRITES:
        raise Oversized(f"an operation may hold {MAX_WRITES} writes at most, not {writes:,}")
