"""Boards of other types than the retro: `Create`, `Write`, and what the view shows of them."""

import pickle

import pytest

from dotboard.crdt import (
    Clock,
    InvalidOperation,
    Replica,
    State,
    materialize,
    ops,
)
from dotboard.schema import RETRO, Choice, Field, Kind, Place, Ref, Schema, Text
from tests.crdt import samples
from tests.crdt.planner import EPIC, NEXT, PIN, PLANNER, TASK, opened

TICKETS = Schema(
    "tickets",
    kinds={
        "card": Kind(
            {
                "title": Field(Text(500), merge="variants"),
                "size": Field(Choice(["S", "M", "L"]), default="M"),
                "place": Field(Place()),
            }
        ),
        "remark": Kind({"on": Field(Ref("card"), fixed=True), "text": Field(Text(2_000))}),
    },
)


def ids(entities):
    return [entity.id for entity in entities]


def test_a_card_is_made_written_and_remarked_on():
    ann = Replica("ann", schema=TICKETS)
    card = ann.do(ops.Create("card", {"title": "Ship it", "place": ann.place("todo")}))
    ann.do(ops.Write(card.id, {"size": "L", "title": "Ship it today"}))
    remark = ann.do(ops.Create("remark", {"on": card.id, "text": "Needs a review"}))

    view = ann.view()
    assert view.entities[card.id].values["size"] == "L"
    assert view.entities[card.id].variants == {"title": ("Ship it today",)}
    assert ids(view.columns["todo"]) == [card.id]
    assert ids(view.referring(card.id, "remark")) == [remark.id]
    with pytest.raises(InvalidOperation, match=r"no kind 'remarks': take one of .*remark"):
        view.referring(card.id, "remarks")
    assert (view.stickers, view.groups, view.actions, view.trash) == ({}, {}, {}, {})


def test_create_writes_only_the_fields_given_and_the_others_show_their_defaults():
    ann = opened()

    pin = ann.do(ops.Create("pin", {"on": EPIC}))

    assert list(pin.delta.fields) == ["on"]
    assert ann.view().entities[pin.id].values == {"on": EPIC, "at": (0, 0), "open": True}


def test_a_new_entity_may_refer_to_itself():
    ann = opened()

    loop = ann.do(ops.Create("task", {"name": ops.NEW, "after": ops.NEW})).id

    values = ann.view().entities[loop].values
    assert (values["name"], values["after"]) == ("new", loop)


def test_each_field_of_concurrent_writes_resolves_on_its_own():
    ann = opened()
    bob = Replica("bob", ann.state, schema=PLANNER)
    ann.do(ops.Write(TASK, {"size": "S", "spot": ("done", "V"), "after": NEXT}))

    ann.apply(bob.do(ops.Write(TASK, {"size": "L", "spot": ("doing", "V")})).delta)

    task = ann.view().entities[TASK]
    assert (task.variants["size"], task.column, task.values["after"]) == (("L", "S"), "doing", NEXT)


def test_an_editor_replaces_only_the_variants_that_it_saw_of_each_field():
    ann = opened()
    bob = Replica("bob", ann.state, schema=PLANNER)
    opened_on = bob.view().entities[TASK].variants
    bob.apply(ann.do(ops.Write(TASK, {"size": "S", "after": NEXT})).delta)

    bob.do(ops.Write(TASK, {"name": "Draw", "size": "L", "after": None}), replacing=opened_on)

    task = bob.view().entities[TASK]
    assert (task.variants, task.values["after"]) == ({"name": ("Draw",), "size": ("L", "S")}, None)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (ops.Create("card", {}), "no kind 'card': take one of task, epic, pin"),
        (ops.Create(["task"], {}), "no kind"),
        (ops.Create("task", [("name", "x")]), "values must map fields to values, not be list"),
        (ops.Create("task", {}), "task name must be given, since it has no default"),
        (ops.Create("task", {"name": None}), "task name must be a string"),
        (ops.Create("epic", {"name": "x"}), "epic name must be an integer from 0 to 9"),
        (ops.Create("epic", {"size": "S"}), "kind epic has no field 'size': it has name, lane"),
        (ops.Create("pin", {"on": "zed:1"}), "pin on: this board has no task or epic 'zed:1'"),
        (ops.Create("pin", {"on": PIN}), "pin on: 'ann:3' is of kind pin, not task or epic"),
        (ops.Create("pin", {"on": ops.NEW}), "pin on: .* is of kind pin, not task or epic"),
        (ops.Write(PIN, {"on": NEXT}), "pin on is fixed"),
        (ops.Write(PIN, {"at": (1.0, 2)}), "pin at must be a tuple of two integers"),
        (ops.Write(TASK, {"name": "fine", "size": "XL"}), "task size must be one of S, M, L"),
        (ops.Write(TASK, {7: "x"}), "kind task has no field 7"),
        (ops.Write(TASK, {}), "at least one field"),
        (ops.Write(ops.NEW, {"name": "x"}), "no entity"),
        (ops.Move(PIN, ("todo", "V")), "kind pin, which has no place"),
        (ops.Vote(PIN), "kind pin, not task or epic"),
        (ops.CreateSticker("x", ("todo", "V")), "needs a board with the retro's"),
        (ops.EditText(TASK, "x"), "needs a board with the retro's"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_bad_value_or_reference_is_named_and_changes_nothing(params, cause):
    ann = opened()

    with pytest.raises(InvalidOperation, match=cause):
        ann.do(params)

    assert ann.state == opened().state


def test_an_entity_of_a_kind_that_the_type_lacks_is_kept_and_cannot_be_changed():
    ann = Replica("cy", samples.opened().state, schema=TICKETS)

    for params in (ops.Write(samples.STICKER, {"text": "x"}), ops.Delete(samples.STICKER)):
        with pytest.raises(InvalidOperation, match="is of kind sticker"):
            ann.do(params)
    assert (ann.view().entities, ann.state) == ({}, samples.opened().state)


def test_a_value_that_the_field_does_not_take_gives_way_to_one_that_it_does():
    ann = opened()
    before = ann.view()
    fields = {name: {TASK: (((9, "cy", 1, 7),), ())} for name in ("name", "size", "deleted", "x.")}

    ann.apply(State({}, fields))

    assert ann.view() == materialize(ann.state, schema=PLANNER) == before


def test_a_holder_lists_its_members_gives_them_its_column_and_sums_their_votes():
    ann = opened()
    unplaced = ann.do(ops.Create("task", {"name": "x", "epic": EPIC})).id
    ann.do(ops.Vote(EPIC))

    [epic] = ann.view().columns["doing"]

    assert (ids(epic.members), epic.votes) == ([unplaced, NEXT], 2)
    assert {(task.holder, task.column) for task in epic.members} == {(EPIC, "doing")}
    assert ann.place("doing", before=NEXT)[1] < "W" < ann.place("doing", after=NEXT)[1]


def test_referring_gives_the_live_entities_oldest_first_and_outlasts_its_target():
    ann = opened()
    later = [ann.do(ops.Create("pin", {"on": TASK})).id for _ in range(6)]
    before = ann.view()

    ann.do(ops.Together([ops.Delete(PIN), ops.Delete(TASK)]))

    assert ids(before.referring(TASK)) == [PIN, NEXT, *later]
    assert ids(ann.view().referring(TASK, "pin")) == later
    assert list(ann.view().deleted) == [TASK, PIN]
    assert ann.view().referring(TASK, "epic") == ann.view().referring("zed:1") == []


def test_the_tables_of_a_view_read_like_dicts():
    view = samples.opened().view()

    assert (len(view.entities), list(view.entities)) == (4, ["ann:1", "ann:2", "ann:3", "ann:4"])
    assert repr(view.groups) == repr({samples.GROUP: view.groups[samples.GROUP]})
    assert repr(view.entities[samples.ACTION]).startswith("Entity(id='ann:3', kind='action', val")
    assert "zed:1" not in view.entities
    assert samples.GROUP not in view.stickers


def test_views_that_differ_only_in_a_comment_differ():
    ann = samples.opened()
    before = ann.view()

    ann.do(ops.Create("comment", {"on": samples.STICKER, "text": "Since May"}))

    assert (ann.view().columns, ann.view().stickers) == (before.columns, before.stickers)
    assert ann.view() != before
    assert pickle.loads(pickle.dumps(ann.view())) == ann.view()


def test_a_clock_carries_the_schema():
    clock = Clock("ann", 1, 2, schema=PLANNER)

    assert Clock("ann", 1, 2).schema is RETRO
    assert clock._replace(counter=5).schema is PLANNER
    assert pickle.loads(pickle.dumps(clock)).schema == PLANNER


@pytest.mark.parametrize(
    "call", [lambda **k: Replica("a", **k), lambda **k: materialize(State(), **k)]
)
def test_the_name_of_a_type_is_not_a_schema(call):
    with pytest.raises(InvalidOperation, match="schema must be a Schema, not str"):
        call(schema="kanban")
