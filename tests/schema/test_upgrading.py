"""An upgrade only adds."""

from dataclasses import replace

import pytest

from dotboard.crdt.schema.upgrading import check_upgrade
from dotboard.schema import (
    KANBAN,
    OPEN,
    RETRO,
    AtMost,
    Choice,
    Field,
    Flag,
    Kind,
    Ref,
    Schema,
    SchemaError,
    Text,
)
from dotboard.schema.builtin import mode_of
from tests.crdt.planner import PLANNER

OLD = replace(PLANNER, phases=["plan", "work", "review"])
TASK = OLD.kinds["task"]
SIZE = TASK.fields["size"]


def with_kinds(**kinds):
    return replace(OLD, kinds={n: kind for n, kind in {**OLD.kinds, **kinds}.items() if kind})


def with_size(field, name="size"):
    fields = {n: field for n, field in {**TASK.fields, name: field}.items() if field}
    return with_kinds(task=replace(TASK, fields=fields))


@pytest.mark.parametrize(
    "new",
    [
        with_kinds(note=Kind({"text": Field(Text(9))})),
        with_size(Field(Flag(), default=None), "urgent"),
        with_size(replace(SIZE, shape=Choice(["XS", "L", "M", "S"]))),
        replace(OLD, phases=["plan", "review", "ship", "work"]),
    ],
    ids=["a kind", "a field", "a choice", "a phase"],
)
def test_what_may_be_added_cannot_be_removed(new):
    check_upgrade(OLD, new)

    with pytest.raises(SchemaError, match="cannot be removed"):
        check_upgrade(new, OLD)


def test_rules_and_limits_may_change_either_way():
    strict = replace(OLD, allow=[], limits=[AtMost(0, "task")])

    assert check_upgrade(OLD, strict) is check_upgrade(strict, OLD) is None


AT_SIZE = "kind 'task': field 'size': "
REFUSED = {
    "the board's type is 'planner', and cannot become 'plans'": replace(OLD, name="plans"),
    "the first phase must stay 'plan'": replace(OLD, phases=["work", "plan", "review"]),
    "phase 'work' cannot be removed": replace(OLD, phases=["plan", "review"]),
    "kind 'pin': it cannot be removed": with_kinds(pin=None),
    "kind 'task': private must stay False": with_kinds(task=replace(TASK, private=True)),
    "kind 'task': votable must stay True": with_kinds(task=replace(TASK, votable=False)),
    "kind 'task': inside must stay 'epic'": with_kinds(task=replace(TASK, inside=None)),
    "kind 'task': field 'cost': a new field needs a default": with_size(Field(Flag()), "cost"),
    f"{AT_SIZE}it cannot be removed": with_size(None),
    f"{AT_SIZE}the choice 'S' cannot be removed": with_size(replace(SIZE, shape=Choice(["M"]))),
    f"{AT_SIZE}shape must stay Choice(": with_size(replace(SIZE, shape=Text(9))),
    f"{AT_SIZE}merge must stay 'variants'": with_size(replace(SIZE, merge="latest")),
    f"{AT_SIZE}default must stay 'M'": with_size(replace(SIZE, default="S")),
    f"{AT_SIZE}fixed must stay False": with_size(replace(SIZE, fixed=True)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_any_other_change_is_refused_with_its_place_and_its_cause(message):
    with pytest.raises(SchemaError) as caught:
        check_upgrade(OLD, REFUSED[message])

    assert str(caught.value).startswith(message)


def test_a_board_with_no_phases_gets_none():
    with pytest.raises(SchemaError, match="phases cannot be added to a board that has none"):
        check_upgrade(PLANNER, OLD)


def test_a_type_has_the_mode_of_the_built_in_one_that_it_extends():
    longer = replace(RETRO, phases=[*RETRO.phases, "thanks"])

    assert list(map(mode_of, [longer, OPEN, KANBAN])) == ["retro", "open", "kanban"]
    assert mode_of(PLANNER) == mode_of(replace(PLANNER, name="retro")) == "custom"


def test_a_reference_may_begin_to_cascade_and_keeps_its_kinds():
    def linked(shape):
        link = Kind({"to": Field(shape)})
        return Schema("links", {"link": link, "page": Kind({"name": Field(Text(9))})})

    check_upgrade(linked(Ref("page")), linked(Ref("page", on_delete="cascade")))
    with pytest.raises(SchemaError, match="to"):
        check_upgrade(linked(Ref("page")), linked(Ref("link")))
