"""Counters and sets, between replicas."""

from functools import reduce

import pytest
from hypothesis import settings

from dotboard.crdt import InvalidOperation, Replica, contributions, merge, ops
from dotboard.crdt.values import MAX_INT
from dotboard.exchange import export_board, read_board
from dotboard.protocol import Settings
from dotboard.schema import (
    Choice,
    Counter,
    Field,
    Kind,
    Number,
    Point,
    Ref,
    Schema,
    SchemaError,
    SetOf,
    Text,
)
from dotboard.testing.gate import LawViolation, check_laws

FIELDS = {
    "likes": Field(Counter()),
    "tags": Field(SetOf(Choice(["a", "b", "c"]), max_items=2)),
    "after": Field(SetOf(Ref("card"))),
    "spots": Field(SetOf(Point())),
    "words": Field(SetOf(Text(5))),
    "marks": Field(SetOf(Number())),
}
CARDS = Schema("cards", {"card": Kind(FIELDS)})
CARD = "ann:1"


@pytest.fixture
def ann():
    ann = Replica("ann", schema=CARDS)
    ann.do(ops.Create("card", {"likes": 2, "tags": ["a"]}))
    return ann


@pytest.fixture
def bob(ann):
    return Replica("bob", ann.state, schema=CARDS)


def shown(name, first, *others):
    for other in others:
        first.apply(other.state)
    return first.view().entities[CARD].values[name]


def test_counters_and_sets_keep_the_five_laws():
    check_laws(schema=CARDS, settings=settings(max_examples=40))


def test_the_laws_catch_a_remove_that_leaves_the_adds_of_others(monkeypatch):
    monkeypatch.setattr(contributions, "removed_by", lambda value: [])
    schema = Schema("tags", {"card": Kind({"tags": Field(SetOf(Choice(["a"])))})})

    with pytest.raises(LawViolation, match="wrong tags field"):
        check_laws(schema=schema, settings=settings(max_examples=200, phases=["generate"]))


def test_concurrent_increments_all_count(ann, bob):
    ann.do(ops.Increment(CARD, "likes"))
    bob.do(ops.Increment(CARD, "likes", 10))
    bob.do(ops.Increment(CARD, "likes", -3))

    assert shown("likes", ann, bob, bob) == 10


def test_an_add_beats_a_concurrent_remove_and_not_a_later_one(ann, bob):
    ann.do(ops.Add(CARD, "tags", "a"))
    bob.do(ops.Remove(CARD, "tags", "a"))
    bob.do(ops.Add(CARD, "tags", "b"))
    assert shown("tags", bob, ann) == ("a", "b")

    bob.do(ops.Remove(CARD, "tags", "a"))
    assert shown("tags", ann, bob) == ("b",)


def test_a_set_is_sorted_by_its_values(ann):
    for number in (10, 9.0, 9, -0.5):
        ann.do(ops.Add(CARD, "marks", number))

    assert shown("marks", ann) == (-0.5, 9.0, 10.0)


def test_every_change_inside_together_counts(ann):
    like = ops.Increment(ops.NEW, "likes")
    parts = [
        ops.Create("card", {"likes": 5}),
        like,
        ops.Together([like, ops.Add(CARD, "after", ops.NEW)]),
    ]

    made = ann.do(ops.Together(parts)).id

    assert ann.view().entities[made].values["likes"] == 7
    assert shown("after", ann) == (made,)


def test_a_set_that_merging_left_too_large_may_shrink_and_not_grow(ann, bob):
    ann.do(ops.Add(CARD, "tags", "b"))
    bob.do(ops.Add(CARD, "tags", "c"))
    assert shown("tags", ann, bob) == ("a", "b", "c")

    ann.do(ops.Remove(CARD, "tags", "a"))
    with pytest.raises(InvalidOperation, match="card tags must have at most 2 items, not 3"):
        ann.do(ops.Add(CARD, "tags", "a"))
    ann.do(ops.Together([ops.Add(CARD, "tags", "a"), ops.Remove(CARD, "tags", "b")]))

    assert shown("tags", ann) == ("a", "c")


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (ops.Write(CARD, {"likes": 1}), "card likes cannot be written whole: change it with Incr"),
        (ops.Write(CARD, {"tags": []}), "change it with Add or Remove"),
        (ops.Add(CARD, "likes", 1), "card likes takes Increment, not Add"),
        (ops.Increment(CARD, "tags"), "card tags takes Add or Remove, not Increment"),
        (ops.Increment(CARD, "deleted"), "card deleted takes Write, not Increment"),
        (ops.Add(CARD, "tags", "z"), "card tags: what Add is given must be one of a, b, c"),
        (ops.Add(CARD, "after", "bob:9"), "card after: this board has no card"),
        (ops.Increment(CARD, "likes", 0.5), "what Increment is given must be an integer"),
        (ops.Increment(CARD, "likes", MAX_INT), "card likes must stay below 2.53"),
        (ops.Create("card", {"tags": "a"}), "card tags must be a list"),
        (ops.Create("card", {"tags": [None]}), "with no None among them"),
        (ops.Create("card", {"tags": ["a", "b", "c"]}), "at most 2 items, not 3"),
        (ops.Create("card", {"after": [None] * 10_001}), "at most 100 items, not 10,001"),
        (ops.Create("card", {"tags": [("a",)]}), "card tags has an item that must be one of"),
    ],
)
def test_a_wrong_change_is_refused_with_its_cause(bob, params, cause):
    with pytest.raises(InvalidOperation, match=cause):
        bob.do(params)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Field(SetOf(Counter())), "items cannot be counters, sets or places"),
        (Field(SetOf(Text)), "items need a shape"),
        (Field(SetOf(str)), "items need a shape"),
        (Field(SetOf("card"), default=["a"]), "items need a shape"),
        (Field(SetOf(Text(0))), "max_len must be"),
        (Field(SetOf(Ref("nothing"))), "no kind 'nothing'"),
        (Field(SetOf(Number(), max_items=0)), "max_items must be an integer"),
        (Field(Counter(), default=1), "default must be 0"),
        (Field(Counter(), merge="variants"), "takes no merge"),
    ],
)
def test_a_mistake_in_a_schema_is_named(field, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema("cards", {"card": Kind({"one": field})})


def test_the_schema_comes_back_from_json():
    assert Schema.from_json(CARDS.to_json()) == CARDS


def test_a_set_that_merging_left_too_large_is_imported_whole(ann, bob):
    ann.do(ops.Add(CARD, "tags", "b"))
    ann.apply(bob.do(ops.Add(CARD, "tags", "c")).delta)

    imported = read_board(export_board(ann.view(), Settings(), "json").encode(), "cards.json")

    again = Replica("cy", reduce(merge, imported.deltas), schema=CARDS)
    assert shown("tags", again) == ("a", "b", "c")


def test_a_set_of_tuples_comes_back_from_json(ann):
    ann.do(ops.Together([ops.Add(CARD, "spots", spot) for spot in ((10, 0), (9, 1))]))

    imported = read_board(export_board(ann.view(), Settings(), "json").encode(), "cards.json")

    again = Replica("cy", reduce(merge, imported.deltas), schema=CARDS)
    assert shown("spots", again) == ((9, 1), (10, 0))


def test_a_removed_item_leaves_the_state(ann):
    ann.do(ops.Together([ops.Add(CARD, "words", "kept"), ops.Add(CARD, "words", "gone")]))
    ann.do(ops.Remove(CARD, "words", "gone"))

    assert ("kept" in repr(ann.state), "gone" in repr(ann.state)) == (True, False)
