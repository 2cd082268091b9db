"""Draws the params of an operation. `OPERATIONS` has a row for each operation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ...crdt import ops
from ...crdt.fields.additive import additive
from ...crdt.fields.base import REQUIRED
from ...crdt.retro.schema import is_retro
from ...crdt.schema.parts import ALL_CUSTOM, DELETED
from ...schema import Schema
from ..observations import typed_in
from .choices import Intent
from .values import Fits, Generator, NothingToActOn


class OperationGenerator(NamedTuple):
    fits: Fits
    """Whether the operation can serve an intent. If it serves none, it is never drawn."""
    draw: Callable[[Generator, Intent], ops.Params]
    weight: int = 1


def _doing(verb: str) -> Fits:
    return lambda schema, intent: intent.verb == verb


def _types(schema: Schema, intent: Intent) -> bool:
    return intent.field in schema.kinds[intent.kind].texts


def _ways(schema: Schema, intent: Intent) -> tuple[str, ...]:
    """The names of the operations that change this field, if it is a counter or a set."""
    shared = additive(schema.kinds[intent.kind].fields.get(intent.field or ""))
    return shared.operations if shared else ()


def _writes_own_field(schema: Schema, intent: Intent) -> bool:
    return intent.verb == "write" and intent.field != ALL_CUSTOM and _writes_whole(schema, intent)


def _writes_whole(schema: Schema, intent: Intent) -> bool:
    return _changes(schema, intent) and not _ways(schema, intent)


def _moves(schema: Schema, intent: Intent) -> bool:
    return intent.verb == "write" and intent.field == schema.kinds[intent.kind].place


def _is_part(schema: Schema, intent: Intent) -> bool:
    return intent.verb != "vote" and not _types(schema, intent)


def _changes(schema: Schema, intent: Intent) -> bool:
    return intent.verb in ("write", "delete") and not _types(schema, intent)


def _create(gen: Generator, intent: Intent) -> ops.Params:
    values = gen.first_values(intent.kind)
    if gen.dice.one_in(12):
        values |= _values(gen, gen.dice.choose(_beside(gen, intent.kind)))
    return ops.Create(intent.kind, values)


def _write(gen: Generator, intent: Intent) -> ops.Params:
    id, values = gen.entity(intent.kind), _values(gen, intent)
    if gen.dice.one_in(3):
        values |= _values(gen, gen.dice.choose(_beside(gen, intent.kind)))
    return ops.Write(id, values)


def _beside(gen: Generator, kind: str) -> list[Intent]:
    """The other changes that can be made to an entity of this kind."""
    allowed, possible = gen.pool.intents(gen.choices, _writes_whole)
    return [a for a in allowed if a.kind == kind] or [a for a in possible if a.kind == kind]


def _values(gen: Generator, intent: Intent) -> dict[str, Any]:
    if intent.field is None:
        return {DELETED: not gen.dice.one_in(2)}
    if intent.field == ALL_CUSTOM:
        return {gen.custom_field(): gen.custom_value()}
    return {intent.field: gen.value(intent.kind, intent.field)}


def _together(gen: Generator, intent: Intent) -> ops.Params:
    """Two or three parts. After a creation, the others mostly write to it or refer to it."""
    made = intent.kind if intent.verb == "create" else None
    parts = [_create(gen, intent) if made else _part(gen, intent, None)]
    allowed, _ = gen.pool.intents(gen.choices, _changes)
    referring = [a for a in dict.fromkeys(allowed) if made and _refers_to(gen.schema, a, made)]
    for _ in range(1 + gen.dice.below(2)):
        with suppress(NothingToActOn):
            other = gen.dice.choose(referring) if referring and gen.dice.one_in(2) else None
            parts.append(_part(gen, other or gen.intent(_changes), made))
    return ops.Together(parts)


def _refers_to(schema: Schema, intent: Intent, kind: str | None) -> bool:
    field = schema.kinds[intent.kind].fields.get(intent.field or "")
    return field is not None and kind in field.type.target_kinds


def _part(gen: Generator, intent: Intent, made: str | None) -> ops.Params:
    id = ops.NEW if intent.kind == made and not gen.dice.one_in(2) else gen.entity(intent.kind)
    if intent.field and (ways := _ways(gen.schema, intent)):
        is_to_new = _refers_to(gen.schema, intent, made)
        given = ops.NEW if is_to_new else gen.argument(intent.kind, intent.field)
        change: ops.Params = getattr(ops, gen.dice.choose(ways))(id, intent.field, given)
        return change
    if intent.field and _refers_to(gen.schema, intent, made):
        is_place = intent.field == gen.schema.kinds[intent.kind].place
        return ops.Write(id, {intent.field: (ops.NEW, "V") if is_place else ops.NEW})
    if intent.verb == "delete":
        return ops.Restore(id) if gen.dice.one_in(2) else ops.Delete(id)
    return ops.Write(id, _values(gen, intent))


def _move(gen: Generator, intent: Intent) -> ops.Params:
    kind, id = gen.schema.kinds[intent.kind], gen.entity(intent.kind)
    return ops.Move(
        id, gen.value(intent.kind, kind.place or "") if kind.parent_kinds else gen.place()
    )


def _splice(gen: Generator, intent: Intent) -> ops.Params:
    """Often a keystroke at the end, which may join the operation before it."""
    id, name, dice = gen.entity(intent.kind), intent.field or "", gen.dice
    size = len(typed_in(gen.client, (id, name)))
    start = dice.below(size + 1) if dice.one_in(2) else max(0, size - dice.choose((0, 0, 1, 3)))
    remove = min(size - start, dice.choose((0, 0, 1, 3, 8)))
    max_len = gen.schema.kinds[intent.kind].fields[name].type.text_len
    count = min(dice.choose((1, 1, 0, 2, 6)), max(remove, max_len - size + remove))
    if not (remove or count):
        raise NothingToActOn
    return ops.Splice(id, name, start, remove, gen.pool.characters(count))


def _change(params: Any) -> OperationGenerator:
    def draw(gen: Generator, intent: Intent) -> Any:
        name = intent.field or ""
        return params(gen.entity(intent.kind), name, gen.argument(intent.kind, name))

    return OperationGenerator(lambda schema, intent: params.__name__ in _ways(schema, intent), draw)


def _named_creation(params: Any, kind: str) -> OperationGenerator:
    return OperationGenerator(
        lambda schema, intent: intent == ("create", kind, None) and _takes(schema, params, kind),
        lambda gen, intent: params(*(gen.value(kind, name) for name in params.__match_args__)),
    )


def _takes(schema: Schema, params: Any, kind: str) -> bool:
    """A schema may have given the kind a required field that the named operation lacks."""
    required = {name for name, f in schema.kinds[kind].fields.items() if f.default is REQUIRED}
    return is_retro(schema) and required <= set(params.__match_args__)


def _named_write(params: Any, *kinds: str) -> OperationGenerator:
    field = params.__match_args__[1]
    return OperationGenerator(
        lambda schema, intent: intent.kind in kinds and intent.field == field and is_retro(schema),
        lambda gen, intent: params(gen.entity(intent.kind), gen.value(intent.kind, field)),
    )


OPERATIONS: dict[type, OperationGenerator] = {
    ops.Create: OperationGenerator(_doing("create"), _create, 2),
    ops.Write: OperationGenerator(_writes_own_field, _write, 2),
    ops.Together: OperationGenerator(_is_part, _together),
    ops.Splice: OperationGenerator(_types, _splice, 2),
    **{params: _change(params) for params in (ops.Add, ops.Remove, ops.Increment)},
    ops.Move: OperationGenerator(_moves, _move),
    ops.Delete: OperationGenerator(
        _doing("delete"), lambda gen, intent: ops.Delete(gen.entity(intent.kind))
    ),
    ops.Restore: OperationGenerator(
        _doing("delete"), lambda gen, intent: ops.Restore(gen.entity(intent.kind))
    ),
    ops.SetField: OperationGenerator(
        lambda schema, intent: intent.field == ALL_CUSTOM,
        lambda gen, intent: ops.SetField(
            gen.entity(intent.kind), gen.custom_field(), gen.custom_value()
        ),
    ),
    ops.Vote: OperationGenerator(
        _doing("vote"), lambda gen, intent: ops.Vote(gen.entity(intent.kind))
    ),
    ops.Unvote: OperationGenerator(_doing("vote"), lambda gen, intent: ops.Unvote(gen.vote())),
    # The retro's named operations, for a schema that has the retro's kinds.
    ops.CreateSticker: _named_creation(ops.CreateSticker, "sticker"),
    ops.CreateGroup: _named_creation(ops.CreateGroup, "group"),
    ops.CreateAction: _named_creation(ops.CreateAction, "action"),
    ops.EditText: _named_write(ops.EditText, "sticker", "action"),
    ops.RenameGroup: _named_write(ops.RenameGroup, "group"),
    ops.SetColor: _named_write(ops.SetColor, "sticker"),
    ops.SetGroup: _named_write(ops.SetGroup, "sticker"),
    ops.Assign: _named_write(ops.Assign, "action"),
    ops.SetDone: _named_write(ops.SetDone, "action"),
}
