"""The retro's classes are given for a type with the retro's three kinds, and for no other."""

from dataclasses import replace

import pytest

from dotboard.crdt import Clock, Entity, InvalidOperation, Replica, Sticker, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.operation import read_operation
from dotboard.crdt.performing import perform
from dotboard.crdt.retro.parts import params_of, parts_of, writing
from dotboard.crdt.retro.view import view_of
from dotboard.schema import OPEN, RETRO, Choice, Field, Flag, Kind, Schema
from tests.crdt.planner import PLANNER
from tests.crdt.samples import ACTION, GROUP, STICKER, opened

PLACE = ("stop", "V")


def with_group_title(**change):
    group = RETRO.kinds["group"]
    fields = {**group.fields, "title": replace(group.fields["title"], **change)}
    return replace(RETRO, kinds={**RETRO.kinds, "group": replace(group, fields=fields)})


RETROS = {
    "open": OPEN,
    "a copy with another name and one more kind": replace(
        RETRO, name="ours", kinds={**RETRO.kinds, "tick": Kind({"on": Field(Flag())})}
    ),
}
OTHERS = {
    "stickers and groups alone": Schema("wall", {n: OPEN.kinds[n] for n in ("sticker", "group")}),
    "a lone kind called sticker": Schema(
        "wall",
        {"sticker": Kind({n: OPEN.kinds["sticker"].fields[n] for n in ("text", "place", "color")})},
    ),
    "a title with no variants": with_group_title(merge="latest"),
    "a title with another default": with_group_title(default="Untitled"),
    "a title of another shape": with_group_title(shape=Choice(["", "x"])),
}


def seen_as(change, replica, schema):
    parts = parts_of(read_operation(change.delta), schema, Doc(replica.state).kind_of)
    return [part.params for part in parts]


@pytest.mark.parametrize("schema", RETROS.values(), ids=RETROS)
def test_a_type_with_the_three_kinds_gets_the_classes(schema):
    ann = Replica("ann", schema=schema)

    made = ann.do(ops.Create("sticker", {"text": "Slow", "place": PLACE}))
    edit = ann.do(ops.Write(made.id, {"text": "Slower"}))

    assert [type(item) for item in ann.view().columns["stop"]] == [Sticker]
    assert ann.view().stickers[made.id].text == "Slower"
    assert seen_as(made, ann, schema) == [ops.CreateSticker("Slow", PLACE)]
    assert seen_as(edit, ann, schema) == [ops.EditText(made.id, "Slower")]


@pytest.mark.parametrize("schema", OTHERS.values(), ids=OTHERS)
def test_in_any_other_type_the_name_sticker_means_nothing(schema):
    ann = Replica("ann", schema=schema)
    creation = ops.Create("sticker", {"text": "Slow", "place": PLACE})

    made = ann.do(creation)
    edit = ann.do(ops.Write(made.id, {"text": "Slower"}))

    [item] = ann.view().columns["stop"]
    assert (type(item), item.values["text"]) == (Entity, "Slower")
    assert (ann.view().stickers, ann.view().stickers.get(made.id)) == ({}, None)
    assert seen_as(made, ann, schema) == [creation]
    assert seen_as(edit, ann, schema) == [ops.Write(made.id, {"text": "Slower"})]
    assert writing(schema, "sticker", made.id, "text", "x") == ops.Write(made.id, {"text": "x"})
    with pytest.raises(InvalidOperation, match="EditText needs a board with the retro's stickers"):
        ann.do(ops.EditText(made.id, "x"))


def operation_of(params):
    return read_operation(perform(opened().state, params, Clock("cy", 1, 9)))


def test_the_engine_gives_plain_parts_and_entities_even_on_a_retro():
    doc = Doc(opened().state, RETRO)
    operation = operation_of(ops.Together([ops.CreateAction("x"), ops.EditText(STICKER, "y")]))

    assert [part.params for part in operation.parts(RETRO, doc.kind_of)] == [
        ops.Create("action", {"assignee": None, "text": "x"}),
        ops.Write(STICKER, {"text": "y"}),
    ]
    assert {type(item) for items in doc.view().columns.values() for item in items} == {Entity}


def test_a_write_to_an_entity_of_unknown_kind_is_a_write_or_a_move():
    def seen(params):
        [part] = parts_of(operation_of(params), RETRO, {}.get)
        return part.params

    assert seen(ops.RenameGroup(GROUP, "x")) == ops.Write(GROUP, {"title": "x"})
    assert seen(ops.Move(GROUP, PLACE)) == ops.Move(GROUP, PLACE)
    assert writing(PLANNER, None, "zed:1", "spot", PLACE) == ops.Move("zed:1", PLACE)


@pytest.mark.parametrize("params", [ops.RenameGroup(GROUP, "x"), ops.SetDone(ACTION, True)])
def test_a_refused_write_to_an_entity_that_is_gone_comes_back_as_it_was_made(params):
    assert params_of(operation_of(params), RETRO, {}.get) == params


def test_a_view_lists_the_columns_that_it_is_given_first_even_if_they_are_empty():
    view = view_of(Doc(opened().state, RETRO), ["stop", "later"])

    assert list(view.columns) == ["stop", "later", "start"]
    assert view.columns["later"] == ()
