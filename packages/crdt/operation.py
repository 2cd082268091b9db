"""Reads a delta back as one operation. A server never takes a client's word for what it did.

An operation is a vote, an unvote, a splice, or up to `MAX_WRITES` writes and at most one creation,
all under one dot and one stamp.

Rules, hooks and the change stream see its *parts*: one for a creation, and one for each other
write. A part has the most specific class that there is for it, however it was made. So a hook that
refuses `Delete` also stops `Write(id, {"deleted": True})`, alone or inside `Together`.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from .contributions import CONTRIBUTION_PREFIX, has_contributions
from .dots import Id, checked_dot, split_dot
from .errors import InvalidOperation, Oversized
from .fields import Counter, Field, Plain, SetOf, Text
from .fields.additive import Additive, Change, additive
from .fugue.value import FOR_GOOD, Range, Removal, Run, Stretch, coalesced
from .operations.add import Add
from .operations.base import NEW, including
from .operations.create import Create
from .operations.delete import Delete
from .operations.increment import Increment
from .operations.move import Move
from .operations.remove import Remove
from .operations.restore import Restore
from .operations.set_field import SetField
from .operations.splice import Splice
from .operations.together import Together
from .operations.unvote import Unvote
from .operations.vote import Vote
from .operations.write import Write
from .register import MAX_SUPERSEDES, Covered
from .schema.model import Schema
from .schema.parts import CUSTOM_PREFIX, DELETED, Verb
from .state import State, contributions_in, holds_text
from .validity import (
    Find,
    check_contribution,
    check_required,
    check_value,
    check_write_count,
    has_field,
    kind_in,
    kind_named,
    require,
    text_field,
    votable_kinds,
)
from .values import MAX_CHANGES, MAX_TEXT_LEN

_CHANGES: dict[str, Any] = {cls.__name__: cls for cls in (Add, Remove, Increment)}

# These stand in for a field that an upgrade has dropped, so that a rejection can give its changes.
_DROPPED_COUNTER = Field(Counter())
_DROPPED_SET = Field(SetOf(Plain(Text(MAX_TEXT_LEN)), MAX_CHANGES))

KindOf: TypeAlias = Callable[[Id], str | None]
"""Gives None for an entity whose kind is not known, as when its creation was refused."""


class Part(NamedTuple):
    verb: Verb
    subject: Id
    """The entity that it creates or writes to, or the vote that it casts or takes back."""
    field: str | None
    params: Any


class FieldWrite(NamedTuple):
    id: Id
    field: str
    value: Any
    supersedes: Covered


class TextEdit(NamedTuple):
    id: Id
    field: str
    run: Run | None
    removals: tuple[Removal, ...]
    kept: tuple[Stretch, ...]
    """The characters that it brings back."""

    @property
    def removed(self) -> tuple[Range, ...]:
        return coalesced([removal for removal in self.removals if removal[3] % 2])

    @property
    def inserted(self) -> str:
        """What it types, and what it brings back."""
        typed = self.run[4] if self.run else ""
        return typed + "".join([stretch[3] for stretch in self.kept]) if self.kept else typed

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
        found: dict[Id, None] = {self.dot: None} if self.made else {}
        for write in self.writes:
            found[write[0]] = None
        return [*found]

    @property
    def first_values(self) -> dict[str, Any]:
        return {write.field: write.value for write in self.writes if write.id == self.dot}

    def kind_of(self, id: Id, known: KindOf) -> str | None:
        return self.made if self.made and id == self.dot else known(id)

    def contributions(
        self, schema: Schema, kind_of: KindOf
    ) -> Iterator[tuple[FieldWrite, Additive]]:
        """Its writes to counters and sets, each with the field's type."""
        for write in self.writes if schema.additive_fields else ():
            if shared := additive(schema.field_at(self.kind_of(write.id, kind_of), write.field)):
                yield write, shared

    def completed(self, state: State, schema: Schema, kind_of: KindOf) -> Self:
        """The operation, whose parts also name the items that its removals leave out."""
        if not schema.additive_fields:
            return self
        values = {
            (id, name): shared.completed(contributions_in(state, id, name), value)
            for (id, name, value, _), shared in self.contributions(schema, kind_of)
            if shared.leaves_out(value) and not shared.fault(value)
        }
        if not values:
            return self
        writes = (w._replace(value=values.get((w.id, w.field), w.value)) for w in self.writes)
        return self._replace(writes=tuple(writes))

    def parts(
        self, schema: Schema, kind_of: KindOf, created: Collection[str] | None = None
    ) -> list[Part]:
        """A `Create` holds the first values of the fields in `created`, or else of its kind's own.

        Each other value is a write of its own.
        """
        if self.vote_for:
            return [Part("vote", self.dot, None, Vote(self.vote_for))]
        if self.unvote:
            return [Part("vote", self.unvote, None, Unvote(self.unvote))]
        if edit := self.splice:
            removed = sum(length for _, _, length in edit.removed) - edit.blanked
            splice = Splice(edit.id, edit.field, None, removed, edit.inserted)
            return [Part("write", edit.id, edit.field, splice)]

        def is_valid(known: Field, value: Any) -> bool:
            """After `with_new`, a value may name `NEW`, which is no id."""
            for made in self.delta.entities if self.dot == NEW else ():
                value = known.type.retargeted(value, NEW, made)
            return not known.fault(value)

        values: dict[str, Any] = {}
        parts = [Part("create", self.dot, None, Create(self.made, values))] if self.made else []
        for id, field, value, _ in self.writes:
            is_first = self.made and id == self.dot
            kind = self.kind_of(id, kind_of)
            known = schema.field_at(kind, field)
            if CONTRIBUTION_PREFIX + field in self.delta.fields and not additive(known):
                known = _DROPPED_COUNTER if isinstance(value, int) else _DROPPED_SET
            if is_first and (_is_own(field) if created is None else field in created):
                is_converted = not known.is_stored_as_shown and is_valid(known, value)
                values[field] = known.decode(value) if is_converted else value
            elif (shared := additive(known)) and is_valid(known, value):
                for change in shared.changes(value):
                    parts.append(Part("write", id, field, change_params(shared, id, field, change)))
            else:
                params = write_params(schema, kind, id, field, value)
                parts.append(Part("delete" if field == DELETED else "write", id, field, params))
        return parts

    def with_new(self, schema: Schema, kind_of: KindOf) -> Self:
        """The operation with `NEW` for the id of what it creates, so that it can be done again."""
        if not self.made:
            return self
        writes = []
        for id, name, value, supersedes in self.writes:
            field = schema.field_at(self.kind_of(id, kind_of), name)
            value = field.type.retargeted(value, self.dot, NEW)
            writes.append(FieldWrite(NEW if id == self.dot else id, name, value, supersedes))
        return self._replace(dot=NEW, writes=tuple(writes))


def _is_own(field: str) -> bool:
    return field != DELETED and not field.startswith(CUSTOM_PREFIX)


def write_params(schema: Schema, kind: str | None, id: Id, field: str, value: Any) -> Any:
    """The operation that gives one field this stored value. An unknown kind may be any kind."""
    if field == DELETED:
        return Delete(id) if value else Restore(id)
    if field.startswith(CUSTOM_PREFIX):
        return SetField(id, field, value)
    kinds = [schema.kinds[kind]] if kind and kind in schema.kinds else schema.kinds.values()
    for candidate in kinds:
        if field == candidate.place:
            return Move(id, value)
    return Write(id, {field: schema.field_at(kind, field).shown(value)})


def change_params(shared: Additive, id: Id, field: str, change: Change) -> Any:
    """The operation that makes one change. Its item is None if that is erased or left out."""
    name, stored = change
    return _CHANGES[name](id, field, None if stored is None else shared.argument.decode(stored))


def joined(params: Sequence[Any]) -> Any:
    """One operation that does all of these."""
    writes = [part for part in params if isinstance(part, Write)]
    if len(params) > 1 and len(writes) == len(params) and len({part.id for part in writes}) == 1:
        return Write(writes[0].id, {k: v for part in writes for k, v in part.values.items()})
    return params[0] if len(params) == 1 else Together(params)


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
    [(id, (runs, removals, marks, kept))] = texts.items()
    [(actor, counter, *_)] = runs + marks
    edit = TextEdit(id, key[1:], runs[0] if runs else None, removals, kept)
    return Operation(checked_dot(actor, counter, 1), 1, delta, splice=edit)


def _read_writes(delta: State) -> Operation:
    stamps, writes, made = set(), [], None
    if delta.entities:
        [(id, (made, lamport))] = delta.entities.items()
        stamps.add((lamport, *split_dot(id)))
    for key, registers in delta.fields.items():
        name = key.removeprefix(CONTRIBUTION_PREFIX)
        for id, ([(lamport, actor, counter, value)], covered) in registers.items():
            stamps.add((lamport, actor, counter))
            writes.append(tuple.__new__(FieldWrite, (id, name, value, covered)))
            if covered:
                _check_covers(covered, actor, id in delta.entities or name != key)
    check_write_count(len(writes))
    [(lamport, actor, counter)] = stamps
    dot = checked_dot(actor, counter, lamport)
    writes.sort()
    # This has half the cost of `Operation(...)`.
    return tuple.__new__(Operation, (dot, lamport, delta, made, tuple(writes), None, None, None))


def _check_covers(covered: Covered, actor: str, has_no_rivals: bool) -> None:
    if len(covered) > MAX_SUPERSEDES:
        raise Oversized(f"a write supersedes {MAX_SUPERSEDES} entries at most")
    if has_no_rivals or actor in dict(covered):
        raise InvalidOperation("the delta is not that of one operation: it covers what it cannot")


def _check_removals(edit: TextEdit, actor: str) -> None:
    if not edit.removals:
        return
    if edit.blanked:
        raise InvalidOperation("a splice cannot remove what it inserts")
    if {removal[4] for removal in edit.removals} not in ({actor}, {FOR_GOOD}):
        raise InvalidOperation("a splice can make and take back only its own actor's removals")
    if coalesced(edit.kept) != coalesced([r for r in edit.removals if not r[3] % 2]):
        raise InvalidOperation("a splice must hold just the characters that it brings back")


def check_operation(operation: Operation, find: Find, schema: Schema) -> None:
    """Raise unless the functions of `ops` could have made this operation on this board."""
    if operation.vote_for:
        require(find, operation.vote_for, votable_kinds(schema))
    if operation.splice:
        _check_removals(operation.splice, split_dot(operation.dot)[0])
        text_field(find, schema, *operation.splice[:2])
    if made := operation.made:
        find, values = including(operation.delta.entities, find), operation.first_values
        kind = kind_named(schema, made)
        for name, value in values.items():
            _check_write(find, schema, made, name, value, is_new=True)
        check_required(made, kind, values)
    for id, name, value, _ in operation.writes:
        if not (made and id == operation.dot):
            if not ((birth := find(id)) or has_field(schema, name)):
                raise InvalidOperation(f"no kind of this board has a field {name!r}")
            kind_name = kind_in(birth, id, schema.kinds, "entity")
            _check_write(find, schema, kind_name, name, value, is_new=False)


def _check_write(
    find: Find, schema: Schema, kind: str, name: str, value: Any, is_new: bool
) -> None:
    fault = schema.kinds[kind].plain_checks.get(name)
    if fault is None or fault(value):
        check_value(find, schema, kind, name, value, is_new)


def check_contributions(operation: Operation, state: State, schema: Schema) -> None:
    """Raise unless just the counters and sets get contributions, and each stays in bounds.

    The operation must have passed `check_operation`.
    """
    changes = 0
    for key, table in operation.delta.fields.items():
        if not (has_contributions(key) or key in schema.additive_fields):
            continue
        name = key.removeprefix(CONTRIBUTION_PREFIX)
        for id, ([entry], _) in table.items():
            kind = (operation.delta.entities.get(id) or state.entities[id])[0]
            shared = additive(schema.field_at(kind, name))
            if has_contributions(key) != bool(shared):
                raise InvalidOperation(f"{kind} {name} is written in the form of another type")
            if shared and id != operation.dot:
                if not (count := len(shared.changes(entry[3]))):
                    raise InvalidOperation(f"a write to {kind} {name} must change an item")
                check_write_count(changes := changes + count)
            if shared:
                check_contribution(state, kind, id, name, shared, entry)
