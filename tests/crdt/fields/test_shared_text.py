"""`Splice`, anchors, and a text in the engine."""

import sys

import pytest

from dotboard.crdt import InvalidOperation, Replica, State, compact, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.fugue.value import without
from dotboard.crdt.operation import check_operation, read_operation
from dotboard.crdt.retro.parts import parts_of
from dotboard.crdt.values import MAX_INT
from dotboard.protocol import decode_state, encode_state
from dotboard.schema import RETRO, AtMost, Field, Flag, Kind, Schema, SchemaError, Text
from tests.crdt.notebook import BLANK, NOTEBOOK, PAGE, Typist, body, sync


@pytest.fixture
def ann():
    return Typist("ann")


@pytest.fixture
def bob():
    return Typist("bob")


def test_positions_are_code_points(ann):
    assert ann.text == ""
    ann.splice(0, 0, "a😀c")
    ann.splice(2, 1, "é!")

    assert ann.text == "a😀é!"
    assert type(ann.text) is str


def test_consecutive_keystrokes_are_one_run(ann):
    ann.type(0, "Hello " * 100)

    assert body(ann.state) == ((("ann", 1, 600, ("", 0, 1), "Hello " * 100),), (), (), ())


def test_removed_characters_are_gone_and_an_old_edit_among_them_still_merges(ann, bob):
    ann.splice(0, 0, "my secret plan")
    sync(ann, bob)
    late = bob.splice(6, 0, "!")
    ann.splice(3, 7)

    assert "secret" not in repr(ann.state)
    assert Typist("cy", compact(ann.state)).take([late]).text == "my !plan"


def test_a_run_waits_for_its_neighbour(ann, bob):
    first, second = ann.splice(0, 0, "Hello"), ann.splice(2, 0, "-")

    assert bob.take([second]).text == ""
    assert Typist("cy", bob.state).take([first]).text == "He-llo"


def test_a_view_is_a_value(ann):
    ann.type(0, "one")
    before = ann.view()
    ann.splice(0, 3, "two")

    assert before.entities[PAGE].values["body"] == "one"
    assert before != ann.view() == materialize(ann.state, schema=NOTEBOOK)
    assert hash(ann.view().entities[PAGE].row[0]) == hash("two")
    assert "'two'" in repr(ann.view().entities[PAGE].row)


def test_a_replica_goes_on_past_its_own_characters_and_removals(ann):
    ann.splice(0, 0, "Hello")
    assert Typist("ann", ann.state).do(ops.Create("tag", {})).id == "ann:6"
    ann.splice(0, 1)
    assert Typist("ann").take([ann.state]).do(ops.Create("tag", {})).id == "ann:7"


def test_a_replica_goes_on_past_its_characters_of_which_only_the_removal_has_arrived(ann, bob):
    removal = bob.take([ann.splice(0, 0, "Hello")]).splice(0, 5)

    restarted = Typist("ann").take([removal])
    restarted.splice(0, 0, "Hi")

    assert restarted.text == "Hi"


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (ops.Splice(PAGE, "body", 4, 0, "x"), "start must be an integer from 0 to 3"),
        (ops.Splice(PAGE, "body", -1, 0, "x"), "start must be"),
        (ops.Splice(PAGE, "body", None, 0, "x"), "start must be"),
        (ops.Splice(PAGE, "body", True, 0, "x"), "start must be"),
        (ops.Splice(PAGE, "body", 2, 2), "remove must be an integer from 0 to 1"),
        (ops.Splice(PAGE, "body", 2, -1), "remove must be"),
        (ops.Splice(PAGE, "body", 0, 1, "\ud83d"), "lone surrogate"),
        (ops.Splice(PAGE, "body", 0, 1, "\0"), "NUL"),
        (ops.Splice(PAGE, "body", 0, 1, 7), "must be a string"),
        (ops.Splice(PAGE, "motto", 0, 0, "sixsix"), "at most 5 characters, not 6"),
        (ops.Splice(PAGE, "title", 0, 0, "x"), "does not merge by characters"),
        (ops.Splice(PAGE, "name", 0, 0, "x"), "has no field"),
        (ops.Splice(PAGE, ["body"], 0, 0, "x"), "has no field"),
        (ops.Splice("nobody:1", "body", 0, 0, "x"), "has no entity"),
        (ops.Write(PAGE, {"body": "x"}), "change it with a Splice"),
        (ops.Create("page", {"body": "x"}), "change it with a Splice"),
        (ops.Together([ops.Splice(PAGE, "body", 0, 0, "x")]), "cannot be part of Together"),
        (lambda s, _, c: ops.splice(s, ops.Splice(PAGE, "body", 0), c), "of your own"),
    ],
)
def test_a_bad_splice_says_why_and_changes_nothing(ann, params, cause):
    ann.splice(0, 0, "abc")
    before = ann.state

    with pytest.raises(InvalidOperation, match=cause):
        ann.do(params)

    assert (ann.state, ann.text) == (before, "abc")


def test_an_actor_that_is_out_of_counters_says_so():
    nearly = State({f"ann:{MAX_INT - 1}": ("tag", 1)})

    with pytest.raises(InvalidOperation, match="too few counters"):
        Typist("ann", merge(BLANK, nearly)).splice(0, 0, "ab")


def test_a_text_that_merging_has_made_too_long_can_be_shortened(ann, bob):
    ann.splice(0, 0, "aaaa", "motto")
    bob.splice(0, 0, "bbbb", "motto")
    sync(ann, bob)

    ann.splice(0, 2, "c", "motto")

    assert ann.view().entities[PAGE].values["motto"] == "caabbbb"


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Field(Flag(), merge="characters"), "only a Text"),
        (Field(Text(9), merge="characters", default="x"), "starts empty"),
        (Field(Text(9), merge="characters", default=None), "starts empty"),
        (Field(Text(9), merge="characters", fixed=True), "cannot be fixed"),
    ],
)
def test_an_unsound_text_field_is_refused(field, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema("bad", {"page": Kind({"body": field})})


def test_no_limit_counts_by_a_text():
    with pytest.raises(SchemaError, match="no field 'body'"):
        Schema("bad", NOTEBOOK.kinds, limits=[AtMost(1, "page", per="body")])


def test_an_anchor_moves_with_the_text(ann, bob):
    ann.splice(0, 0, "Hello world")
    sync(ann, bob)
    anchors = [ann.anchor(PAGE, "body", position) for position in (0, 3, 8, 11)]

    bob.splice(6, 5, "you")
    bob.splice(0, 0, "Oh, ")
    sync(ann, bob)

    assert ann.text == "Oh, Hello you"
    assert list(map(ann.locate, anchors)) == [0, 7, 13, 13] == list(map(bob.locate, anchors))


def test_an_anchor_is_nowhere_until_its_character_shows(ann, bob):
    ann.splice(0, 0, "ab")
    waiting = ann.splice(1, 0, "-")
    anchor = ann.anchor(PAGE, "body", 2)

    assert bob.locate(anchor) is None
    assert bob.take([waiting]).locate(list(anchor)) is None
    assert bob.locate(("nobody:1", "body", None)) is None


def test_a_bad_anchor_is_refused(ann):
    with pytest.raises(InvalidOperation, match="position must be an integer from 0 to 0"):
        ann.anchor(PAGE, "body", 1)
    with pytest.raises(InvalidOperation, match="does not merge"):
        ann.anchor(PAGE, "title", 0)
    with pytest.raises(InvalidOperation, match="an anchor is"):
        ann.locate((PAGE, "body", "ann"))


def test_a_splice_reads_back_without_its_start(ann):
    ann.splice(0, 0, "Hello")
    operation = read_operation(ann.splice(1, 3, "ipp"))
    [part] = parts_of(operation, NOTEBOOK, lambda id: "page")

    assert (operation.dot, operation.subjects) == ("ann:6", [PAGE])
    assert part == ("write", PAGE, "body", ops.Splice(PAGE, "body", None, 3, "ipp"))


def test_what_is_more_than_one_splice_is_no_operation(ann):
    first, second, removal = ann.splice(0, 0, "ab"), ann.splice(0, 0, "c"), ann.splice(1, 1)
    ann.do(ops.Write(PAGE, {"title": "x"}))
    runs, removed, _, _ = body(merge(first, removal))
    own = State({}, {"~body": {PAGE: (runs, removed, (), ())}})

    for delta in (merge(first, second), merge(second, removal), merge(first, BLANK), own):
        with pytest.raises(InvalidOperation, match=r"one operation|what it inserts"):
            check_operation(read_operation(delta), BLANK.entities.get, NOTEBOOK)


def test_what_is_taken_from_a_doc_is_left_alone_by_later_joins(ann):
    doc = Doc(BLANK, NOTEBOOK)
    for delta in ann.type(0, "one"):
        doc.join(delta)
    before, borrowed = ann.state, doc.state
    taken = [doc.value(), doc.copy().state, doc.part([PAGE]), compact(borrowed)]
    taken += [merge(borrowed, BLANK), merge(BLANK, borrowed), Doc(borrowed, RETRO).state]
    assert borrowed == before
    assert repr(borrowed.fields["~body"]) == repr(before.fields["~body"])

    doc.join(ann.splice(0, 3, "two"))

    assert taken == [before] * len(taken)
    doc.revert([PAGE], Doc(before, RETRO))
    assert doc.view().entities[PAGE].values["body"] == "one"


@pytest.mark.parametrize("backwards", [False, True])
def test_a_deep_tree_overflows_no_stack(ann, bob, backwards):
    text = "abcdefg" * 500
    deltas = ann.type(0, text, backwards)
    assert bob.text == ""

    assert bob.take(reversed(deltas)).text == Typist("cy", ann.state).text == ann.text == text


def test_a_text_says_what_stands_of_a_range_and_who_has_typed(ann, bob):
    bob.take([ann.splice(0, 0, "Hello")]).splice(1, 2)
    text = Doc(bob.state, RETRO).text(PAGE, "body")

    assert [text.standing("ann", 1, length) for length in (1, 3, 5, 6)] == [1, 1, 3, None]
    assert [text.last_counter(actor) for actor in ("ann", "bob")] == [5, 0]
    assert text.writers == {"ann", "bob"}
    assert [span.text for span in text.within("ann", 1, 4)] == ["H", "", "l"]


def lines_run(work):
    lines = []

    def trace(frame, event, arg):
        lines.append(event)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return len(lines)


def work_on_a_text_of(pieces):
    """The lines that a server runs to open a used text, and then to take and copy two splices."""
    ann = Typist("ann")
    ann.type(0, "x" * pieces, backwards=True)
    ann.splice(1, pieces - 1)
    doc, everything = Doc(ann.state, NOTEBOOK), ("ann", 1, pieces)
    opening = lines_run(lambda: doc.text(PAGE, "body"))
    text, keystroke = doc.text(PAGE, "body"), ann.splice(0, 0, "y")
    text.standing(*everything)
    doc.view()

    def work():
        doc.checkpoint()
        doc.join(keystroke)
        assert text.standing(*everything) == 1
        removal = (), ((*everything, 1, "bob"),), (("bob", 1),), ()
        doc.join(State({}, {"~body": {PAGE: removal}}))
        doc.part([PAGE])
        doc.roll_back()
        assert text.tree.sequence.root.size == 1

    return opening + lines_run(work)


def test_a_splice_does_no_more_work_on_a_text_with_ten_times_the_past():
    assert work_on_a_text_of(2_000) < 1.2 * work_on_a_text_of(200)


def test_an_entity_that_is_read_twice_lays_out_a_text_of_many_pieces_once(ann):
    ann.type(0, "x" * 500, backwards=True)
    doc = Doc(ann.state, NOTEBOOK)

    assert doc.entity(PAGE).values["body"] == ann.text

    assert lines_run(lambda: doc.entity(PAGE).values) < 500


def test_without_an_actor_the_others_characters_keep_their_order(ann, bob):
    bob.take([ann.splice(0, 0, "aaa")])
    for at, letter in [(3, "3"), (1, "2"), (0, "1")]:
        bob.splice(at, 0, letter)

    left = State(BLANK.entities, {"~body": {PAGE: without(body(bob.state), {"ann"})}})

    assert Typist("cy", left).text == "123"


def test_the_spans_can_be_walked_in_order_with_the_removed_among_them(ann):
    ann.type(0, "abcdefghij" * 10, backwards=True)
    ann.splice(1, 98)

    spans = Doc(ann.state, RETRO).text(PAGE, "body").tree.sequence

    assert [span.text for span in spans] == ["", "a", *[""] * 98, "j"]


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_text_of_very_many_pieces_is_put_in_order_before_it_is_read(monkeypatch, is_in_use):
    monkeypatch.setattr("dotboard.crdt.doc.VERY_MANY_PIECES", 2)
    ann = Replica("ann")
    long, short = (ann.do(ops.CreateSticker("", ann.place("stop"))).id for _ in range(2))
    for id, letter in [(long, "c"), (long, "b"), (long, "a"), (short, "z")]:
        ann.do(ops.Splice(id, "notes", 0, 0, letter))
    doc = Doc(decode_state(encode_state(ann.state)), RETRO)
    if is_in_use:
        doc.text(long, "notes")

    doc.order_long_texts(doc.state)

    monkeypatch.setattr("dotboard.crdt.fugue.live.Spans", None)
    assert doc.entity(long).values["notes"] == "abc"
    assert type(doc.state.fields["~notes"][short]) is tuple
