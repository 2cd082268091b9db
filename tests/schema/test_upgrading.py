"""Which schema may follow which."""

from dataclasses import replace
from datetime import date

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.upgrading import check_renames, check_upgrade, check_values
from dotboard.schema import (
    KANBAN,
    OPEN,
    RETRO,
    AtMost,
    Choice,
    Date,
    Field,
    File,
    Flag,
    Integer,
    Json,
    Kind,
    Number,
    Ref,
    Schema,
    SchemaError,
    SetOf,
    Text,
    User,
)
from dotboard.schema.builtin import mode_of
from tests.crdt.planner import PLANNER
from tests.sync.versions import DROP, V1, V2, V3, V4, changed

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
    f"{AT_SIZE}merge must stay 'variants'": with_size(replace(SIZE, merge="latest")),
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


def one_field(field, name="value"):
    return Schema("cells", {"cell": Kind({name: field})})


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (Text(9), Text(10)),
        (Integer(0, 9), Integer(-1, 9)),
        (Number(0, 9), Number(0)),
        (Json(9), Json(10)),
        (File(9), File(10)),
        (File(9, ["image/png"]), File(9, ["image/*"])),
        (File(9, ["image/*"]), File(9)),
        (SetOf(Text(9)), SetOf(Text(10))),
        (SetOf(Choice(["a"])), SetOf(Choice(["a", "b"]))),
        (Choice(["a"]), Text(1)),
    ],
    ids=repr,
)
def test_a_limit_may_widen_with_no_step_and_may_not_narrow(narrow, wide):
    narrow, wide = one_field(Field(narrow)), one_field(Field(wide))

    assert check_upgrade(narrow, wide) is None
    with pytest.raises(SchemaError, match=r"shape must stay|cannot be removed"):
        check_upgrade(wide, narrow)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (Field(Choice(["a", "b"])), Field(Flag(), convert={"a": True}), "the choice 'b' cannot be"),
        (Field(Text(9)), Field(SetOf(Text(9)), convert={"a": "b"}), "cannot be converted"),
        (Field(User()), Field(Text(9), convert={"ann": "Ann"}), "cannot be converted"),
        (Field(SetOf(Text(9))), Field(Date()), "shape must stay SetOf"),
        (Field(Flag()), Field(Text(9)), "unless `convert` maps its values"),
    ],
)
def test_a_conversion_that_cannot_keep_every_value_is_refused(old, new, cause):
    with pytest.raises(SchemaError, match=cause):
        check_upgrade(one_field(old), one_field(new))


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Field(Flag(), was=7), "was must be a list of strings"),
        (Field(Flag(), was="a b"), "the name of what it was is a letter"),
        (Field(Flag(), convert="yes"), "convert must map old values to new ones"),
        (Field(Flag(), convert={"a": 1}), "what 'a' converts to must be True or False"),
        (Field(Flag(), convert={1.5: True}), "an old value of convert is a short string"),
        (Field(User(), convert={"a": "b"}), "takes no convert"),
    ],
)
def test_a_wrong_was_or_convert_is_named(field, cause):
    with pytest.raises(SchemaError, match=cause):
        one_field(field)


@pytest.mark.parametrize("convert", [{"soon": date(2027, 3, 1)}, {True: "2027-03-01", 0: None}])
def test_was_and_convert_survive_json(convert):
    schema = one_field(Field(Date(), default=None, was=["b", "a"], convert=convert))

    assert Schema.from_json(schema.to_json()) == schema
    assert Schema.from_json(V4.to_json()) == V4


def test_was_convert_and_drop_are_passed_over_once_they_have_done_their_work():
    turned = one_field(Field(Integer(1, 3), convert={1: 3, 3: 1}))
    wider = one_field(Field(Integer(1, 4), convert={1: 3, 3: 1}))

    assert check_upgrade(one_field(Field(Integer(1, 3))), turned)
    assert check_upgrade(turned, wider, ["cell.value"]) is None
    assert check_upgrade(V3, changed(V3, "card", done=Field(Flag(), default=False)), DROP) is None


def test_a_board_may_skip_versions():
    last = one_field(Field(Flag(), was=["b", "a"]), "c")

    for name in "ab":
        step = check_upgrade(one_field(Field(Flag()), name), last)
        assert step["kinds"]["cell"]["fields"] == {name: {"name": "c"}}


def test_two_fields_cannot_have_been_one():
    with pytest.raises(SchemaError, match="both 'due_on' and 'end' were 'due'"):
        check_upgrade(V1, changed(V2, "card", end=Field(Date(), default=None, was="due")))


def test_a_built_in_type_with_other_stored_values_is_a_type_of_ones_own():
    blocked = Field(Flag(), default=True)

    assert mode_of(changed(KANBAN, "card", blocked=blocked)) == "custom"


def test_the_values_that_an_upgrade_would_hide_are_found():
    replica = Replica("ann", schema=V1)
    values = {"title": "Ship", "place": ("stop", "V"), "due": "soon", "tags": ["1", "a"]}
    card = replica.do(ops.Create("card", values)).id
    memo = replica.do(ops.Create("memo", {"text": "Ask", "on": card})).id
    memos = V1.kinds["memo"]
    alone = replace(memos, fields={**memos.fields, "on": Field(Ref("memo"))})

    def check(new, *drop):
        return check_values(replica.state, V1, new, check_upgrade(V1, new, drop))

    assert check(changed(V1, "card", cover=None), "card.cover") is None
    with pytest.raises(SchemaError, match=rf"'due': the value of {card} .* \(and 1 more"):
        check(changed(V2, "card", tags=Field(SetOf(Integer(0, 9)))))
    with pytest.raises(SchemaError, match=f"{memo} names {card}, whose kind 'card' is dropped"):
        check(Schema("tasks", {"memo": alone}), "card")


@pytest.mark.parametrize(
    ("old", "new", "drop", "says"),
    [
        (
            V1,
            changed(V1, "card", due=None, due_on=Field(Date(), default=None, was="deu")),
            [],
            "field 'due': the new 'due_on' has was='deu', an unknown name. Is that misspelt?",
        ),
        (
            V3,
            Schema("tasks", {"task": replace(V4.kinds["task"], was="crad")}),
            [],
            "kind 'card': the new 'task' has was='crad'",
        ),
        (
            V2,
            changed(V2, "card", due_on=None, due=Field(Text(9), default="")),
            [],
            "field 'due_on': it has been renamed from 'due' already",
        ),
        (V4, V3, [], "kind 'task': it has been renamed from 'card' already"),
        (V2, V3, ["cover"], "unless drop lists 'card.cover' (it lists 'cover')"),
    ],
    ids=["a field's was", "a kind's was", "an earlier field", "an earlier kind", "a wrong drop"],
)
def test_a_removal_names_the_mistake_that_may_lie_behind_it(old, new, drop, says):
    with pytest.raises(SchemaError) as raised:
        check_upgrade(old, new, drop)

    assert says in str(raised.value)


def test_only_a_removal_beside_an_unknown_was_looks_like_a_wrong_rename():
    due_on = Field(Date(), default=None, was="deu")
    check_renames(V1, changed(V1, "card", due_on=due_on))
    check_renames(V3, V4)

    with pytest.raises(SchemaError, match="kind 'card': field 'due' would be dropped: the new"):
        check_renames(V1, changed(V1, "card", due=None, due_on=due_on))
