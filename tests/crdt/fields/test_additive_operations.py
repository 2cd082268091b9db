"""What a server, undo, erasure and an upgrade ask of a counter or a set."""

from dataclasses import replace

import pytest

from dotboard.crdt import InvalidOperation, Replica, State, ops
from dotboard.crdt.contributions import NO_CONTRIBUTIONS
from dotboard.crdt.doc import Doc
from dotboard.crdt.fields.set_of import MAX_ADDS
from dotboard.crdt.operation import joined, read_operation
from dotboard.crdt.state import contributions_in, outcome
from dotboard.crdt.upgrading import check_upgrade
from dotboard.schema import (
    Counter,
    Field,
    Kind,
    Ref,
    Schema,
    SchemaError,
    SetOf,
    Text,
    User,
)

TAGS = SetOf(Text(9), max_items=2)
FIELDS = {
    "likes": Field(Counter()),
    "tags": Field(TAGS),
    "after": Field(SetOf(Ref("card"))),
    "team": Field(SetOf(User())),
    "title": Field(Text(9), default=""),
}
CARDS = Schema("cards", {"card": Kind(FIELDS), "note": Kind({"likes": Field(Text(9))})})
CARD = "ann:1"


@pytest.fixture
def ann():
    ann = Replica("ann", schema=CARDS)
    ann.do(ops.Create("card", {"likes": 2, "tags": ["a"]}))
    return ann


def writing(key, value, id=CARD):
    """An operation of a user's own."""

    def perform(state, _, clock):
        return State(fields={key: {id: (((clock.lamport, *clock[:2], value),), ())}})

    return perform


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("likes", 1, "card likes is written in the form of another type"),
        ("+title", "a", "card title is written in the form of another type"),
        ("+tags", (), "must change an item"),
        ("+tags", ("a",), "must be a list of items"),
        ("+tags", ((True, None, ()),), "must not be None"),
        ("+tags", ((False, "b", ("ann:1/0",)),), "removes another item than it says"),
    ],
)
def test_a_contribution_of_your_own_is_checked(ann, key, value, cause):
    with pytest.raises(InvalidOperation, match=cause):
        ann.do(writing(key, value))


def test_a_function_of_your_own_may_write_contributions_and_a_namesake_of_a_counter(ann):
    note = ann.do(ops.Create("note", {"likes": "few"})).id
    ann.do(writing("likes", "many", note))
    ann.do(writing("+likes", 3))
    made = ann.do(
        lambda state, _, clock: ops.create(state, ops.Create("card", {"likes": 1}), clock)
    )

    likes = [ann.view().entities[id].values["likes"] for id in (note, CARD, made.id)]
    assert likes == ["many", 5, 1]


def test_an_operation_reads_back_as_its_changes_and_can_be_done_again(ann):
    parts = [
        ops.Create("card", {"after": (ops.NEW,)}),
        ops.Add(CARD, "after", ops.NEW),
        ops.Increment(CARD, "likes", 4),
        ops.Remove(CARD, "tags", "a"),
    ]
    operation, doc = read_operation(ann.do(ops.Together(parts)).delta), Doc(ann.state, CARDS)

    again = operation.with_new(CARDS, doc.kind_of).parts(CARDS, doc.kind_of)

    assert joined([part.params for part in again]) == ops.Together(parts)


def test_a_creation_that_names_itself_reads_back_as_a_sorted_set(ann):
    made = ann.do(ops.Create("card", {"after": [ops.NEW, CARD, CARD]}))

    [part] = read_operation(made.delta).parts(CARDS, lambda _: "card")

    assert part.params == ops.Create("card", {"after": (CARD, made.id)})


def test_a_removal_of_private_words_leaves_them_out_and_the_board_tells_them(ann):
    private = Schema("cards", {"card": Kind(FIELDS, private=True)}, phases=["draft", "work"])
    doc, bob = Doc(ann.state, private), Replica("bob", ann.state, schema=private)
    operations = [
        read_operation(bob.do(params).delta)
        for params in (
            ops.Remove(CARD, "tags", "a"),
            ops.Increment(CARD, "likes"),
            ops.Delete(CARD),
        )
    ]

    def params_of(operation):
        [part] = operation.parts(private, doc.kind_of)
        return part.params

    assert params_of(operations[0]) == ops.Remove(CARD, "tags", None)
    assert [params_of(one.completed(doc.state, private, doc.kind_of)) for one in operations] == [
        ops.Remove(CARD, "tags", "a"),
        ops.Increment(CARD, "likes"),
        ops.Delete(CARD),
    ]


def test_an_outcome_leaves_its_board_alone(ann):
    doc = Doc(ann.state, CARDS)
    delta = ann.do(ops.Together([ops.Increment(CARD, "likes"), ops.Write(CARD, {"title": "A"})]))

    after = Doc(outcome(doc.state, [CARD], delta.delta), CARDS)

    assert [after.stored(CARD, name) for name in ("likes", "title")] == [[3], ["A"]]
    assert [doc.stored(CARD, name) for name in ("likes", "title")] == [[2], []]


def test_what_takes_a_change_back_and_whose_work_it_removes(ann):
    likes, tags = (contributions_in(ann.state, CARD, name) for name in ("likes", "tags"))
    changes = [("Remove", "a"), ("Remove", "b"), ("Add", "c")]

    assert TAGS.inverses(tags, changes) == [("Add", "a"), ("Remove", "c")]
    assert TAGS.overrides(tags, changes) == {"ann"}
    assert Counter().inverses(likes, [("Increment", 2)]) == [("Increment", -2)]
    assert Counter().overrides(likes, [("Increment", 2)]) == set()


def test_a_set_passes_over_an_item_that_it_does_not_take():
    contributions = NO_CONTRIBUTIONS.absorb([(1, "a", 1, ((True, 5, ()), (True, "ok", ())))])

    assert TAGS.decode(TAGS.total(contributions)) == ("ok",)


def test_one_item_takes_only_so_many_concurrent_adds():
    adds = [(1, f"a{n}", 1, ((True, "a", ()),)) for n in range(MAX_ADDS + 1)]

    assert "has this item already" in TAGS.contribution_fault(
        NO_CONTRIBUTIONS.absorb(adds[1:]), adds[0]
    )


def test_a_set_asks_its_items_for_their_words_and_users():
    team = FIELDS["team"].type

    assert (TAGS.is_searched, team.is_searched) == (True, False)
    assert TAGS.searched(("a", "b")) == "a\nb"
    assert team.describe(("ann", "bob"), {}.get) == "ann, bob"
    assert team.decode(team.without_user(team.encode(["ann", "bob"]), "ann")) == ("bob",)
    assert Counter().without_user(3, "ann") == 3
    assert CARDS.user_fields == {"+team"}


def test_a_set_that_is_far_too_large_is_not_split_for_an_import():
    assert TAGS.in_parts(tuple("abcde"), 500) == [("a", "b"), ("c", "d"), ("e",)]
    assert TAGS.in_parts(("a",) * 21, 500) == [("a",) * 21]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (Field(TAGS), Field(replace(TAGS, max_items=3)), None),
        (Field(TAGS), Field(replace(TAGS, max_items=1)), "max_items must be at least 2"),
        (Field(TAGS), Field(SetOf(User())), "shape must stay"),
        (Field(TAGS), Field(Counter()), "shape must stay"),
    ],
)
def test_an_upgrade_may_only_make_room(old, new, cause):
    schemas = [Schema("cards", {"card": Kind({"one": field})}) for field in (old, new)]
    if cause is None:
        assert check_upgrade(*schemas) is None
    else:
        with pytest.raises(SchemaError, match=cause):
            check_upgrade(*schemas)


@pytest.mark.parametrize(("name", "way"), [("likes", "Increment"), ("tags", "Add or Remove")])
def test_a_splice_is_told_which_operations_the_field_takes(ann, name, way):
    with pytest.raises(InvalidOperation, match=f"by characters: change it with {way}$"):
        ann.do(ops.Splice(CARD, name, 0, 0, "a"))


def test_a_removal_of_none_removes_nothing():
    ann = Replica("ann", schema=Schema("tags", {"note": Kind({"tags": Field(SetOf(Text(9)))})}))
    note = ann.do(ops.Create("note", {"tags": ["old"]})).id

    ann.do(ops.Remove(note, "tags", None))

    assert ann.view().entities[note].values["tags"] == ("old",)
