"""Draws the schemas that the host upgrades a board to, in the middle of a run."""

from collections.abc import Callable
from dataclasses import replace

from ...schema import Allow, AtMost, Choice, Field, Kind, Point, Ref, Schema, Text
from ...schema.builtin import read_schema
from ..model import Board
from ..trace import Dice
from .rules import draw_rule, with_access_rules, with_rules


def draw_upgrade(board: Board, dice: Dice) -> Schema:
    """Raises `SchemaError` if the change that is drawn does not suit the board's schema."""
    changes = [*_CHANGES, *[_change_access] * (10 if board.schema.has_read_rules else 1)]
    return dice.choose(changes)(read_schema(board.schema.data), board, dice)


def _allowing(schema: Schema, *rules: Allow) -> list[Allow] | None:
    return None if schema.allow is None else [*schema.allow, *rules]


def _with_fields(schema: Schema, name: str, fields: dict[str, Field]) -> Schema:
    return replace(schema, kinds={**schema.kinds, name: replace(schema.kinds[name], fields=fields)})


def _add_kind(schema: Schema, board: Board, dice: Dice) -> Schema:
    name = f"added{len(schema.kinds)}"
    fields = {
        "words": Field(Text(300), merge="variants"),
        "about": Field(Ref(dice.choose(list(schema.kinds)), name), default=None),
    }
    kind = Kind(fields, private=len(schema.phases) > 1 and dice.one_in(2))
    rules = Allow("create", name), Allow("write", name, own=True), Allow("delete", name)
    return replace(schema, kinds={**schema.kinds, name: kind}, allow=_allowing(schema, *rules))


def _add_field(schema: Schema, board: Board, dice: Dice) -> Schema:
    name = dice.choose(list(schema.kinds))
    fields = dict(schema.kinds[name].fields)
    fields[f"added{len(fields)}"] = dice.choose(
        (
            Field(Choice(["S", "L"]), default="S"),
            Field(Text(100), merge="variants", default=""),
            Field(Ref(name), default=None),
            Field(Point(), default=(0, 0)),
        )
    )
    return _with_fields(schema, name, fields)


def _add_choice(schema: Schema, board: Board, dice: Dice) -> Schema:
    for name, kind in schema.kinds.items():
        for field_name, field in kind.fields.items():
            if isinstance(field.shape, Choice):
                shape = Choice([*field.shape.options, f"added{len(field.shape.options)}"])
                fields = {**kind.fields, field_name: replace(field, shape=shape)}
                return _with_fields(schema, name, fields)
    return _add_field(schema, board, dice)


def _add_phase(schema: Schema, board: Board, dice: Dice) -> Schema:
    """A board that has no phases must refuse this upgrade."""
    return replace(schema, phases=[*schema.phases, f"added{len(schema.phases)}"])


def _change_rule(schema: Schema, board: Board, dice: Dice) -> Schema:
    if not (rules := list(schema.allow or ())):
        return _add_limit(schema, board, dice)
    at = dice.below(len(rules))
    rules[at] = replace(rules[at], own=dice.one_in(2), strict=dice.one_in(2))
    return replace(schema, allow=rules)


def _change_access(schema: Schema, board: Board, dice: Dice) -> Schema:
    """The board gets its first rules to read, or those of one kind are drawn anew or dropped."""
    random, name = dice.random(), dice.choose(list(schema.kinds))
    if not schema.restricted_kinds:
        return with_access_rules(schema, random)
    rules = [rule for rule in schema.allow or () if rule not in schema.rules("read", name)]
    rules += [draw_rule(schema, "read", name, random) for _ in range(random.randrange(3))]
    return with_rules(schema, rules)


def _add_limit(schema: Schema, board: Board, dice: Dice) -> Schema:
    """A limit that the board is about to reach, or has already passed."""
    name = dice.choose(list(schema.kinds))
    n = max(1, len(board.of_kind[name]) // 3 + dice.below(3))
    if schema.kinds[name].place:
        limit = AtMost(n, name, column=dice.choose(board.settings["columns"])[0])
    else:
        limit = AtMost(n, name, per="user")
    return replace(schema, limits=[*schema.limits, limit])


def _drop_field(schema: Schema, board: Board, dice: Dice) -> Schema:
    """Every board must refuse this upgrade."""
    name = dice.choose(list(schema.kinds))
    return _with_fields(schema, name, dict(list(schema.kinds[name].fields.items())[:-1]))


_CHANGES: tuple[Callable[[Schema, Board, Dice], Schema], ...] = (
    *(_add_kind, _add_field, _add_limit) * 2,
    *(_add_choice, _add_phase, _change_rule, _drop_field),
)
