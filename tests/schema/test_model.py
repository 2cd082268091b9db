"""What a schema answers, and which values each shape takes."""

import dataclasses

import pytest

from dotboard.crdt.limit_counts import Limits
from dotboard.crdt.schema.parts import CUSTOM_FIELD
from dotboard.schema import (
    KANBAN,
    OPEN,
    RETRO,
    Allow,
    AtMost,
    Choice,
    Color,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    Text,
)
from tests.crdt.planner import PLANNER

LAST = 2**53 - 1


@pytest.mark.parametrize(
    ("shape", "taken", "refused"),
    [
        (Text(2), ["", "😀😀", "\n"], ["abc", "\0", "\ud800", b"a", 1]),
        (Integer(0, 2), [0, 2], [-1, 3, True, 1.0, "1"]),
        (Flag(), [True, False], [0, 1, "true"]),
        (Choice(["S", "M"]), ["S", "M"], ["s", "", ["S"]]),
        (Color(), ["red", "#00ffAA"], ["Red", "#fff", "red\n", ["red"]]),
        (Place(), [("a", "V")], [["a", "V"], ("a",), ("a b", "V"), ("a", "V0"), ("a", "")]),
        (Point(), [(0, 0), (-LAST, LAST)], [[0, 0], (0,), (0, 0.0), (True, 0), (0, LAST + 1)]),
        (Ref("card"), ["ann:7"], ["ann", "ann:0", "ann:7\n", 7]),
        (CUSTOM_FIELD.shape, [True, -LAST, "", (1, None)], [1.5, ((),)]),
        (CUSTOM_FIELD.shape, [LAST, (1,) * 16, "x" * 1000], [LAST + 1, (1,) * 17, "x" * 1001]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_shape_takes_its_values_and_no_others(shape, taken, refused):
    assert [shape.fault(value) for value in taken] == [None] * len(taken)
    assert [value for value in refused if not shape.fault(value).startswith("must ")] == []


@pytest.mark.parametrize("counter", ["0", "01", "0" + "1" * 15, str(2**53), "1" * 17])
def test_an_id_has_one_spelling_and_a_safe_counter(counter):
    assert Ref("card").fault(f"ann:{counter}") == "must be an id such as 'ann:7'"


def test_an_id_counts_from_one_to_the_last_safe_integer():
    powers = [10**power for power in range(17)]
    near = [n for p in powers for n in (p - 1, p, LAST - p, LAST + p, LAST // p * p - 1)]

    for counter in [*near, *(LAST // p * p for p in powers), LAST]:
        assert (Ref("card").fault(f"a:{counter}") is None) == (1 <= counter <= LAST)


def test_only_a_field_whose_default_is_none_can_be_cleared():
    task = PLANNER.kinds["task"]
    names = [*task.fields, "deleted", "x.cost"]

    cleared = [name for name in names if task.field(name).fault(None) is None]

    assert cleared == ["spot", "epic", "after", "x.cost"]
    assert task.field("cost") is task.field("x.") is None


def test_a_schema_and_all_its_parts_are_frozen():
    fields = [field for kind in PLANNER.kinds.values() for field in kind.fields.values()]
    parts = [*RETRO.kinds.values(), *RETRO.allow, *RETRO.limits, *fields]
    for part in [RETRO, *parts, *(field.shape for field in fields)]:
        for attribute in dataclasses.fields(part):
            with pytest.raises(dataclasses.FrozenInstanceError):
                setattr(part, attribute.name, None)


def test_a_schema_keeps_its_own_copy_of_what_it_is_given():
    fields, phases = dict(KANBAN.kinds["card"].fields), ["plan"]
    kinds = {"card": Kind(fields)}
    schema = Schema("cards", kinds, phases=phases)
    before = dataclasses.astuple(schema)

    for given in (fields, phases, kinds):
        given.clear()

    assert dataclasses.astuple(schema) == before


def test_a_schema_prints_briefly_and_a_missing_default_by_name():
    assert repr(PLANNER) == "<Schema 'planner': task, epic, pin>"
    assert "default=REQUIRED" in repr(PLANNER.kinds["pin"].fields["on"])


def test_only_a_type_with_a_private_kind_has_a_reveal():
    phased = dataclasses.replace(PLANNER, phases=["plan", "work"])

    assert [phase for phase in (None, *RETRO.phases) if RETRO.is_before_reveal(phase)] == [
        "collect"
    ]
    assert not phased.is_before_reveal("plan")
    assert not KANBAN.is_before_reveal(None)


def test_rules_are_found_by_verb_and_kind():
    assert RETRO.rules("vote", "group") == [Allow("vote", ["sticker", "group"], phases="vote")]
    assert not RETRO.rules("vote", "action")
    assert not PLANNER.rules("write", "task")


def test_a_rule_covers_the_fields_that_it_lists():
    def covered(fields):
        return [n for n in ("text", "x.a", "x.b") if Allow("write", "a", fields=fields).covers(n)]

    assert covered(None) == ["text", "x.a", "x.b"]
    assert covered(["text", "x.a"]) == ["text", "x.a"]
    assert covered("x.*") == ["x.a", "x.b"]


@pytest.mark.parametrize(
    ("limit", "kinds"),
    [
        (AtMost(1, "task"), {"task"}),
        (AtMost(1, "task", column="doing"), {"task", "epic"}),
        (AtMost(1, "epic", column="doing"), {"epic"}),
    ],
)
def test_a_columns_limit_also_watches_the_holders(limit, kinds):
    limits = Limits(dataclasses.replace(PLANNER, limits=[limit]))

    assert limits.kinds | {kind for kind, _ in limits.fields} == kinds


@pytest.mark.parametrize("schema", [RETRO, OPEN, KANBAN], ids=lambda schema: schema.name)
def test_a_built_in_type_has_one_limit_which_is_on_reactions(schema):
    [limit] = schema.limits

    assert limit == AtMost(1, "reaction", per=["user", "on", "emoji"], message=limit.message)
    assert "`active`" in limit.message


def test_a_schema_says_in_which_phases_it_takes_votes():
    assert [phase for phase in RETRO.phases if RETRO.takes_votes(phase)] == ["vote"]
    assert dataclasses.replace(RETRO, allow=None).takes_votes("collect")


def test_schemas_are_equal_whatever_the_order_of_their_kinds():
    reordered = dataclasses.replace(PLANNER, kinds=dict(reversed(PLANNER.kinds.items())))

    assert (reordered, hash(reordered)) == (PLANNER, hash(PLANNER))
    assert PLANNER not in (dataclasses.replace(PLANNER, name="other"), PLANNER.data)


def test_a_type_with_phases_can_hide_even_with_no_private_kind():
    kinds = {"note": Kind({"text": Field(Text(10))})}
    phased = Schema("notes", kinds=kinds, allow=[], phases=["write", "read"])

    assert (phased.private_phase, phased.can_hide) == (None, True)
    assert not Schema("notes", kinds=kinds, allow=[]).can_hide
