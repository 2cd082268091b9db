"""A client makes, saves and undoes a transaction as one, and groups other work for undo."""

from contextlib import suppress
from unittest.mock import patch

import pytest

from dotboard.crdt import InvalidOperation, ops
from dotboard.sync.client import stamps
from dotboard.sync.client.outbox import OutboxUpdate
from tests.sync.cards import CARDS, COLUMNS, card, titles
from tests.sync.player import Player
from tests.sync.table import Table


@pytest.fixture
def table():
    return Table(schema=CARDS, mode="custom", columns=COLUMNS)


def values(player):
    return {id: dict(entity.values) for id, entity in player.view().entities.items()}


def do_a_bit_of_everything(ann, id):
    new = ann.do(card("New", after=id)).id
    ann.do(ops.Write(new, {"title": "Newer"}))
    ann.do(ops.Splice(new, "notes", 0, 0, "Fresh"))
    ann.do(ops.Write(id, {"title": "Changed", "after": new}))
    ann.do(ops.Splice(id, "notes", 0, 1, "Hello"))
    ann.do(ops.Splice(id, "notes", 1, 2))
    ann.do(ops.Increment(id, "likes", 2))
    ann.do(ops.Increment(id, "likes", 3))
    ann.do(ops.Add(id, "tags", "a"))
    ann.do(ops.Add(id, "tags", "b"))
    ann.do(ops.Remove(id, "tags", "a"))
    ann.do(ops.Delete(ann.do(card("Brief")).id))
    ann.do(ops.Vote(id))


@pytest.fixture
def id(ann):
    id = ann.makes("card", title="Old")
    ann.tries(ops.Splice(id, "notes", 0, 0, "Notes"))
    return id


def test_an_exception_takes_all_back_and_the_client_goes_on(table, ann, bob, id):
    before, undo = ann.view(), ann.next_undo()
    with suppress(KeyError), ann.transaction():
        do_a_bit_of_everything(ann, id)
        assert ann.outgoing() == []
        raise KeyError

    assert (ann.view(), ann.next_undo(), ann.outgoing()) == (before, undo, [])
    do_a_bit_of_everything(ann, id)
    table.settle()
    assert not ann.rejections
    assert bob.view() == ann.view() != before


def test_an_inner_block_joins_the_outer_and_takes_back_only_its_own(table, ann, bob):
    with ann.transaction():
        ann.do(card("a"))
        with suppress(KeyError), ann.transaction():
            ann.do(card("b"))
            raise KeyError
        with ann.transaction():
            ann.do(card("c"))
        table.settle()
        assert titles(bob) == []
    table.settle()
    assert titles(bob) == ["a", "c"]

    ann.undo()
    assert titles(ann) == []


def test_it_goes_to_the_outbox_file_in_one_write(table):
    ann = Player(table, "ann", "participant", OutboxUpdate.empty())
    ann.connect()
    table.settle()
    with ann.transaction():
        ids = [ann.do(card(title)).id for title in "abc"]
        assert not ann.unsaved().operations

    assert ann.outgoing() == []
    assert list(ann.unsaved().operations) == ids


@pytest.mark.parametrize("call", ["undo", "redo", "ask"])
def test_what_cannot_be_part_of_a_transaction_raises(ann, call):
    with ann.transaction(), pytest.raises(InvalidOperation, match="part of a transaction"):
        getattr(ann, call)(*["sync"] * (call == "ask"))


@pytest.mark.parametrize("block", ["transaction", "undo_step"])
def test_a_block_is_undone_and_redone_as_one_step(table, ann, bob, id, block):
    before = values(ann)
    with getattr(ann, block)():
        do_a_bit_of_everything(ann, id)
    table.settle()
    after = values(bob)

    for _ in range(2):
        for step, due, votes in ((ann.undo, before, 0), (ann.redo, after, 1)):
            changes = len(bob.events("change"))
            step()
            table.settle()
            assert (values(bob), len(bob.view().votes)) == (due, votes)
            assert len(bob.events("change")) == changes + 1
    assert not ann.rejections


def test_an_undo_retraces_a_swap_between_two_full_columns(table, ann):
    one = ann.makes("card", title="One", place=ann.place("doing"))
    two = ann.makes("card", title="Two", place=ann.place("review"))
    before = values(ann)
    with ann.transaction():
        for id, column in ((one, "todo"), (two, "doing"), (one, "review")):
            ann.do(ops.Move(id, ann.place(column)))
    ann.undo()
    table.settle()

    assert (values(table.owner), ann.rejections) == (before, {})


def test_a_transaction_that_another_has_built_on_is_not_undone_in_part(table, ann, bob):
    with ann.transaction():
        first, _ = (ann.do(card(title)).id for title in "ab")
    table.settle()
    bob.tries(ops.Write(first, {"title": "Mine"}))

    assert ann.undo() is None
    assert titles(ann) == ["Mine", "b"]


def test_a_refused_transaction_leaves_no_step(table, ann):
    with ann.transaction():
        for title in "ab":
            ann.do(card(title, place=ann.place("doing")))
    table.settle()

    assert ann.next_undo().reason == "nothing"


def test_a_drag_shows_as_it_goes_and_is_undone_by_one_write_for_each_shape(table, ann, bob):
    ids = [ann.makes("card", title=title) for title in "ab"]
    with ann.undo_step():
        for x in range(1, 30):
            for id in ids:
                ann.tries(ops.Write(id, {"at": (x, x)}))
            assert values(bob)[id]["at"] == (x, x)
    ann.undo()

    assert ann.outbox.pending_count == 2
    assert [one["at"] for one in values(ann).values()] == [(0, 0)] * 2
    ann.redo()
    assert [one["at"] for one in values(ann).values()] == [(29, 29)] * 2


def test_a_step_stays_undoable_when_one_of_its_operations_is_refused(ann, bob):
    bob.makes("card", title="Busy", place=bob.place("doing"))
    id = ann.makes("card", title="Mine", place=ann.place("todo"))
    with ann.undo_step():
        ann.do(ops.Move(id, ann.place("review")))
        assert ann.tries(ops.Move(id, ann.place("doing"))) == "limit"
    ann.undo()

    assert ann.view().entities[id].column == "todo"


def test_typing_before_and_after_a_step_is_not_part_of_it(ann, id):
    ann.do(ops.Splice(id, "notes", 5, 0, "a"))
    with ann.undo_step():
        ann.do(ops.Splice(id, "notes", 6, 0, "b"))
    ann.do(ops.Splice(id, "notes", 7, 0, "c"))

    for text in ("Notesab", "Notesa", "Notes"):
        ann.undo()
        assert values(ann)[id]["notes"] == text


def test_an_undo_that_exceeds_the_limits_goes_as_several_transactions(table, ann, bob):
    with patch("dotboard.sync.client.outbox.MAX_TRANSACTION_OPERATIONS", 3):
        with ann.undo_step():
            for title in "abcdefg":
                ann.makes("card", title=title)
        ann.undo()
    ends = ["more" not in entry.flags for entry in ann.outbox.entries.values()]
    table.settle()

    assert ends == [False, False, True] * 2 + [True]
    assert titles(bob) == []


def test_a_refusal_does_not_make_the_next_write_walk_the_board():
    table = Table()
    ann = table.seat("ann")
    table.enter("discuss")
    ann.tries(ops.CreateAction("First"))
    assert ann.tries(ops.SetField(next(iter(ann.mine())), "x.unknown", 1)) != "ack"

    with patch.object(stamps, "public_lamport", wraps=stamps.public_lamport) as walk:
        ann.do(ops.CreateAction("Second"))

    assert all(call.args[0] is not ann.confirmed.state for call in walk.call_args_list)
    assert ann.rejections is ann.rejections
