"""Entities that stand in others: their order, cycles, and what goes into the trash with them."""

from dataclasses import replace
from random import Random

import pytest

from dotboard.crdt import InvalidOperation, Replica, materialize, ops
from dotboard.crdt.upgrading import check_upgrade
from dotboard.exchange import export_board, read_board
from dotboard.protocol import Settings
from dotboard.schema import KANBAN, RETRO, Field, Kind, Place, Ref, Schema, SchemaError, SetOf
from dotboard.testing import laws
from dotboard.testing.history import merged
from tests.crdt.outline import OUTLINE, tangled_history


@pytest.fixture
def ann():
    return Replica("ann", schema=OUTLINE)


def add(replica, parent, text="", kind="item", **beside):
    return replica.do(ops.Create(kind, {"text": text, "place": replica.place(parent, **beside)})).id


def texts(entities):
    return "".join(entity.values["text"] for entity in entities)


def test_children_stand_in_order_and_show_in_the_column_of_their_root(ann):
    top = add(ann, "start", kind="list")
    b = add(ann, top, "b")
    add(ann, top, "d")
    add(ann, top, "a", before=b)
    add(ann, top, "c", after=b)
    leaf = add(ann, b)
    ann.view()

    ann.do(ops.Move(top, ann.place("stop")))

    view = ann.view()
    assert texts(view.children(top)) == "abcd"
    assert (view.entities[leaf].parent, view.entities[leaf].column) == (b, "stop")
    assert view.entities[top].parent is None
    assert view.children("stop") == view.columns["stop"] == [view.entities[top]]


def test_one_operation_makes_a_parent_and_moves_an_item_into_it(ann):
    item = add(ann, "start")
    parts = [ops.Create("list", {"place": ann.place("stop")}), ops.Move(item, ann.place(ops.NEW))]

    made = ann.do(ops.Together(parts)).id

    assert ann.view().entities[item].parent == made


def test_concurrent_moves_into_each_other_lose_nothing(ann, sync):
    left, right = add(ann, "start"), add(ann, "start")
    leaf = add(ann, right)
    bob = Replica("bob", ann.state, schema=OUTLINE)
    ann.do(ops.Move(left, ann.place(right)))
    bob.do(ops.Move(right, bob.place(left)))
    sync(ann, bob)

    view = ann.view()
    assert view == bob.view()
    assert [view.entities[id].parent for id in (left, right, leaf)] == [None, left, right]
    assert [entity.id for entity in view.children(None)] == [left]

    ann.do(ops.Move(right, ann.place("stop")))
    assert (ann.view().entities[left].parent, ann.view().entities[left].column) == (right, "stop")


def test_a_restore_brings_back_all_but_what_was_deleted_itself(ann):
    top = add(ann, "start")
    kept, dropped = add(ann, top), add(ann, top)
    remark = ann.do(ops.Create("remark", {"on": kept})).id
    ann.do(ops.Delete(dropped))
    before = ann.view()

    change = ann.do(ops.Delete(top))
    assert change.delta.fields["deleted"].keys() == {top}
    cascaded = {id: entity.cascaded for id, entity in ann.view().deleted.items()}
    assert cascaded == {top: False, kept: True, dropped: False, remark: True}

    ann.do(ops.Restore(top))
    assert ann.view() == before


def test_an_item_waits_in_the_trash_until_its_parent_has_arrived(ann):
    parent = ann.do(ops.Create("item", {"place": ann.place("start")}))
    child = ann.do(ops.Create("item", {"place": ann.place(parent.id)}))
    bob = Replica("bob", schema=OUTLINE)

    bob.apply(child.delta)
    assert list(bob.view().deleted) == [child.id]

    bob.apply(parent.delta)
    assert bob.view() == ann.view()


def test_a_chain_of_thousands_is_laid_out_deleted_and_exported(ann):
    parent = top = add(ann, "start")
    for _ in range(3_000):
        parent = add(ann, parent)
    assert ann.view().entities[parent].column == "start"

    ann.do(ops.Delete(top))

    assert ann.view() == materialize(ann.state, schema=OUTLINE)
    assert not ann.view().entities
    assert export_board(ann.view(), Settings(), "md").count("empty") >= 3_000


@pytest.mark.parametrize("seed", range(6))
def test_the_laws_hold_for_tangled_moves_and_their_export_is_imported_whole(seed):
    history = tangled_history(seed)
    laws.no_loss(history)
    laws.materialization(history)
    view = materialize(merged(history.deltas), schema=OUTLINE)

    exported = export_board(view, Settings(), "json")
    again = materialize(merged(read_board(exported.encode()).deltas), schema=OUTLINE)

    assert export_board(again, Settings(), "json") == exported
    assert export_board(view, Settings(), "csv").count('\n"item"') == 6


def test_markdown_nests_children_and_csv_names_their_parent(ann):
    add(ann, add(ann, add(ann, "start", "Soon", "list"), "Ship"), "Tag")

    markdown, csv = (export_board(ann.view(), Settings(), format) for format in ("md", "csv"))

    assert "- Soon\n  - Ship *(item)*\n    - Tag *(item)*\n" in markdown
    assert '"Tag","0","","","2","Ship"' in csv


def test_cards_appended_inside_a_holder_keep_their_order():
    ann = Replica("ann")
    group = ann.do(ops.CreateGroup("Slow", ann.place("stop"))).id

    for text in "abcdefgh":
        ann.do(ops.Create("sticker", {"text": text, "place": ann.place(group), "group": group}))

    assert texts(ann.view().children(group)) == "abcdefgh"
    assert {sticker.place[0] for sticker in ann.view().stickers.values()} == {"stop"}


@pytest.mark.parametrize("seed", range(10))
def test_runs_that_two_people_append_do_not_interleave(seed, sync):
    ann, bob = (Replica(f"{name}{Random(seed).getrandbits(32)}", schema=OUTLINE) for name in "ab")
    parent = add(ann, "start")
    for _ in range(seed % 3):
        add(ann, parent)
    sync(ann, bob)

    for number in "123":
        add(ann, parent, f"a{number}")
        add(bob, parent, f"b{number}")
    sync(ann, bob)

    assert texts(ann.view().children(parent)) in ("a1a2a3b1b2b3", "b1b2b3a1a2a3")
    assert max(len(entity.place[1]) for entity in ann.view().entities.values()) < 16


def test_a_wrong_parent_is_named(ann):
    item, other = add(ann, "start"), add(ann, "start")
    remark = ann.do(ops.Create("remark", {"on": item})).id
    for cause, attempt in {
        "no entity 'bob:1'": lambda: ann.place("bob:1"),
        "of kind remark, in which nothing has a place": lambda: ann.place(remark),
        f"entity '{item}' shows no item '{other}'": lambda: ann.place(item, after=other),
        "idea place must be in an entity of kind list or": lambda: add(ann, "stop", kind="idea"),
        "list place must be a column id": lambda: add(ann, item, kind="list"),
        "item place: .* is of kind remark": lambda: ann.do(ops.Move(item, (remark, "V"))),
        "a tuple of a parent's id": lambda: ann.do(ops.Move(item, other)),
    }.items():
        with pytest.raises(InvalidOperation, match=cause):
            attempt()


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Field(Place("nothing")), "there is no kind 'nothing'"),
        (Field(Place(columns=False)), "can only be in the columns"),
        (Field(Place("node", columns=1)), "columns must be True or False"),
        (Field(Place("node"), default=("ann:1", "V")), "cannot be in an entity"),
        (Field(Ref("node", on_delete="drop")), 'must be "keep" or "cascade"'),
        (Field(SetOf(Ref("node", on_delete="cascade"))), "in a set cannot cascade"),
        (Field(Place("group")), "cannot be part of a tree of Places too"),
    ],
)
def test_an_unsound_tree_is_refused(field, cause):
    with pytest.raises(SchemaError, match=cause):
        replace(RETRO, kinds={**RETRO.kinds, "node": Kind({"field": field})})


def test_a_type_with_trees_is_read_back_from_its_json():
    assert Schema.from_json(OUTLINE.to_json()).kinds == OUTLINE.kinds
    assert Place(columns=True) == Place()
    assert Place("card", columns=False) == Place("card")


def test_an_upgrade_may_widen_a_place_and_not_narrow_it():
    card = KANBAN.kinds["card"]
    nested = replace(card, fields={**card.fields, "place": Field(Place("card", columns=True))})
    wider = replace(KANBAN, kinds={**KANBAN.kinds, "card": nested})

    check_upgrade(KANBAN, wider)
    with pytest.raises(SchemaError, match=r"field 'place': (shape must stay|it must still take)"):
        check_upgrade(wider, KANBAN)


def test_a_schema_tells_which_writes_can_move_or_trash_other_entities():
    assert (OUTLINE.has_trees, OUTLINE.has_movable_needs) == (True, True)
    assert (RETRO.has_trees, RETRO.has_movable_needs) == (False, False)
    assert OUTLINE.trashing_fields == {"deleted", "place", "on"}
