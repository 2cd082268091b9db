"""What a simulated user can do to a board: a row for each operation."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ..crdt import ops
from ..crdt.retro import is_retro_kind
from ..schema import Ref, Schema
from ..schema.parts import ALL_CUSTOM, DELETED, REQUIRED
from .acts import typed_in
from .hand import Fits, Hand, NothingToActOn
from .menu import Aim


class Action(NamedTuple):
    fits: Fits
    """Whether the operation can serve an aim. If it serves none, it is never drawn."""
    draw: Callable[[Hand, Aim], ops.Params]
    weight: int = 1


def _doing(verb: str) -> Fits:
    return lambda schema, aim: aim.verb == verb


def _types(schema: Schema, aim: Aim) -> bool:
    return aim.field in schema.kinds[aim.kind].texts


def _writes_own_field(schema: Schema, aim: Aim) -> bool:
    return aim.verb == "write" and aim.field != ALL_CUSTOM and not _types(schema, aim)


def _moves(schema: Schema, aim: Aim) -> bool:
    return aim.verb == "write" and aim.field == schema.kinds[aim.kind].place


def _is_part(schema: Schema, aim: Aim) -> bool:
    return aim.verb != "vote" and not _types(schema, aim)


def _changes(schema: Schema, aim: Aim) -> bool:
    return aim.verb in ("write", "delete") and not _types(schema, aim)


def _create(hand: Hand, aim: Aim) -> ops.Params:
    values = hand.first_values(aim.kind)
    if hand.dice.one_in(12):
        values |= _values(hand, hand.dice.choose(_beside(hand, aim.kind)))
    return ops.Create(aim.kind, values)


def _write(hand: Hand, aim: Aim) -> ops.Params:
    id, values = hand.entity(aim.kind), _values(hand, aim)
    if hand.dice.one_in(3):
        values |= _values(hand, hand.dice.choose(_beside(hand, aim.kind)))
    return ops.Write(id, values)


def _beside(hand: Hand, kind: str) -> list[Aim]:
    """The other changes that can be made to an entity of this kind."""
    allowed, possible = hand.props.aims(hand.menu, _changes)
    return [a for a in allowed if a.kind == kind] or [a for a in possible if a.kind == kind]


def _values(hand: Hand, aim: Aim) -> dict[str, Any]:
    if aim.field is None:
        return {DELETED: not hand.dice.one_in(2)}
    if aim.field == ALL_CUSTOM:
        return {hand.custom_field(): hand.custom_value()}
    return {aim.field: hand.value(aim.kind, aim.field)}


def _together(hand: Hand, aim: Aim) -> ops.Params:
    """Two or three parts. After a creation, the others mostly write to it or refer to it."""
    made = aim.kind if aim.verb == "create" else None
    parts = [_create(hand, aim) if made else _part(hand, aim, None)]
    allowed, _ = hand.props.aims(hand.menu, _changes)
    referring = [a for a in dict.fromkeys(allowed) if made and _refers_to(hand.schema, a, made)]
    for _ in range(1 + hand.dice.below(2)):
        with suppress(NothingToActOn):
            other = hand.dice.choose(referring) if referring and hand.dice.one_in(2) else None
            parts.append(_part(hand, other or hand.aim(_changes), made))
    return ops.Together(parts)


def _refers_to(schema: Schema, aim: Aim, kind: str | None) -> bool:
    field = schema.kinds[aim.kind].fields.get(aim.field or "")
    return field is not None and isinstance(field.shape, Ref) and kind in field.shape.kinds


def _part(hand: Hand, aim: Aim, made: str | None) -> ops.Params:
    id = ops.NEW if aim.kind == made and not hand.dice.one_in(2) else hand.entity(aim.kind)
    if aim.field and _refers_to(hand.schema, aim, made):
        return ops.Write(id, {aim.field: ops.NEW})
    if aim.verb == "delete":
        return ops.Restore(id) if hand.dice.one_in(2) else ops.Delete(id)
    return ops.Write(id, _values(hand, aim))


def _splice(hand: Hand, aim: Aim) -> ops.Params:
    """Often a keystroke at the end, which may join the operation before it."""
    id, name, dice = hand.entity(aim.kind), aim.field or "", hand.dice
    size = len(typed_in(hand.core, (id, name)))
    start = dice.below(size + 1) if dice.one_in(2) else max(0, size - dice.choose((0, 0, 1, 3)))
    remove = min(size - start, dice.choose((0, 0, 1, 3, 8)))
    shape: Any = hand.schema.kinds[aim.kind].fields[name].shape
    count = min(dice.choose((1, 1, 0, 2, 6)), max(remove, shape.max_len - size + remove))
    if not (remove or count):
        raise NothingToActOn
    return ops.Splice(id, name, start, remove, hand.props.characters(count))


def _named_creation(params: Any, kind: str) -> Action:
    return Action(
        lambda schema, aim: aim == ("create", kind, None) and _takes(schema, params, kind),
        lambda hand, aim: params(*(hand.value(kind, name) for name in params.__match_args__)),
    )


def _takes(schema: Schema, params: Any, kind: str) -> bool:
    """A schema may have given the kind a required field that the named operation lacks."""
    required = {name for name, f in schema.kinds[kind].fields.items() if f.default is REQUIRED}
    return is_retro_kind(schema, kind) and required <= set(params.__match_args__)


def _named_write(params: Any, *kinds: str) -> Action:
    field = params.__match_args__[1]
    return Action(
        lambda schema, aim: (
            aim.kind in kinds and aim.field == field and is_retro_kind(schema, aim.kind)
        ),
        lambda hand, aim: params(hand.entity(aim.kind), hand.value(aim.kind, field)),
    )


ACTIONS: dict[type, Action] = {
    ops.Create: Action(_doing("create"), _create, 2),
    ops.Write: Action(_writes_own_field, _write, 2),
    ops.Together: Action(_is_part, _together),
    ops.Splice: Action(_types, _splice, 2),
    ops.Move: Action(_moves, lambda h, aim: ops.Move(h.entity(aim.kind), h.place())),
    ops.Delete: Action(_doing("delete"), lambda h, aim: ops.Delete(h.entity(aim.kind))),
    ops.Restore: Action(_doing("delete"), lambda h, aim: ops.Restore(h.entity(aim.kind))),
    ops.SetField: Action(
        lambda schema, aim: aim.field == ALL_CUSTOM,
        lambda h, aim: ops.SetField(h.entity(aim.kind), h.custom_field(), h.custom_value()),
    ),
    ops.Vote: Action(_doing("vote"), lambda h, aim: ops.Vote(h.entity(aim.kind))),
    ops.Unvote: Action(_doing("vote"), lambda h, aim: ops.Unvote(h.vote())),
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
