"""A board's log keeps the names of its time, through upgrades, erasures and forgetting."""

from dataclasses import replace
from datetime import date

import pytest

from dotboard.crdt import ops
from dotboard.schema import KANBAN, Choice, Date, Field, Integer, Kind, Place, Schema, SetOf, Text
from dotboard.store.reading import run_job
from dotboard.sync.log.entries import Upgrade
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot
from tests.sync.table import Table, next_job
from tests.sync.versions import DROP, UPGRADES, V1, V2, V3, card_by, changed, upgrade


@pytest.fixture
def table():
    return Table(schema=V1)


def values(table, id):
    return table.seat("cy").view().entities[id].values


def is_in_log(table, text):
    return any(text.encode() in record.body for record in table.log)


def test_an_upgrade_rewrites_nothing(table, ann):
    card_by(ann, due="2027-03-01")
    before = table.log

    upgrade(table, *UPGRADES)

    assert (table.log[:-3], len(table.log)) == (before, len(before) + 3)
    board = table.server.board
    assert decode_snapshot(encode_snapshot(board)).former_types == board.former_types


def test_an_upgrade_that_would_hide_a_value_is_refused_and_says_which(table, ann):
    card, trashed = card_by(ann, due="soon"), card_by(ann, due="later")
    ann.tries(ops.Delete(trashed))

    assert upgrade(table, V2) == (
        f"kind 'card': field 'due': the value of {card} must be a date with no time of day, such as"
        " 2027-03-01: change it, or list it in `convert` (and 1 more would be hidden)"
    )

    due_on = Field(Date(), default=None, was="due", convert={"soon": "2027-03-01", "later": None})
    assert upgrade(table, changed(V2, "card", due_on=due_on)) is None
    assert values(table, card)["due_on"] == date(2027, 3, 1)


def test_an_item_of_a_set_or_a_cleared_value_that_would_be_hidden_refuses_too(table, ann):
    card = card_by(ann, tags=["1", "two"])

    assert f"'tags': the value of {card}" in upgrade(
        table, changed(V1, "card", tags=Field(SetOf(Integer(0, 9))))
    )
    assert f"'cover': the value of {card}" in upgrade(
        table, changed(V1, "card", cover=Field(Text(100), default="Sky"))
    )


def test_a_kind_cannot_be_dropped_while_something_stands_in_it():
    kinds = {"list": Kind({"place": Field(Place())})}
    step = Kind({"place": Field(Place("list", columns=True))})
    table = Table(schema=Schema("lists", {**kinds, "step": step}))
    ann, flat = table.seat("ann"), Schema("lists", {"step": kinds["list"]})
    parent = ann.makes("list", place=ann.place("stop"))
    child = ann.makes("step", place=ann.place(parent))

    error = upgrade(table, flat, drop=["list"])
    ann.tries(ops.Move(child, ann.place("stop")))

    assert error.endswith(f"the value of {child} names {parent}, whose kind 'list' is dropped")
    assert upgrade(table, flat, drop=["list"]) is None
    assert list(ann.view().entities) == [child]


def test_the_votes_on_a_dropped_kind_go_back_to_their_voters():
    table = Table(schema=V1, vote_limit=1)
    ann = table.seat("ann")
    card = card_by(ann)
    ann.tries(ops.Vote(ann.makes("memo", text="Ask", on=card)))

    upgrade(table, *UPGRADES)

    assert ann.tries(ops.Vote(card)) == "ack"


def test_an_upgrade_whose_commit_fails_is_taken_back(table, ann):
    ann.makes("memo", text="Ask", on=card_by(ann, due="2027-03-01"))
    room, before = table.server, encode_snapshot(table.server.board)
    request = room.request(Upgrade(Schema("tasks", {"card": V2.kinds["card"]}), DROP))
    room.finish(run_job(table.store, "b", next_job(room)))
    next_job(room)
    assert room.board.former_types.types

    room.fail()

    assert encode_snapshot(room.board) == before
    table.work(room)
    assert (request.done, request.error, len(room.board.former_types.types)) == (True, None, 1)


@pytest.mark.parametrize("forgets_after", [None, 0, 1, 3])
def test_an_erasure_reaches_renamed_and_dropped_fields(table, ann, bob, forgets_after):
    card = card_by(bob, title="Bob's", owner="ann-id")
    erased = table.seat("ann-id")
    erased.do(ops.Write(card, {"title": "SECRET 1", "cover": "SECRET 2", "due": "SECRET 3"}))
    erased.do(ops.Write(card, {"due": "2027-03-01"}))
    erased.do(ops.Splice(card, "scratch", 0, 0, "SECRET 4"))
    erased.do(ops.Add(card, "tags", "SECRET 5"))
    erased.makes("memo", text="SECRET 6", on=card)
    erased.cut()
    for count, schema in enumerate([V1, *UPGRADES]):
        upgrade(table, schema)
        if count == forgets_after:
            table.forget()

    table.forget("ann-id")

    assert not any(is_in_log(table, text) for text in ("SECRET", "ann-id"))
    name = "Bob's" if forgets_after is None else ""
    wanted = {"name": name, "due_on": date(2027, 3, 1), "labels": (), "lead": None}
    assert wanted.items() <= values(table, card).items()


def test_a_wording_that_undo_brought_back_is_erased_under_its_new_name(table, ann, bob):
    card = card_by(ann, title="SECRET")
    bob.tries(ops.Write(card, {"title": "Bob's"}))
    bob.undo()
    table.settle()
    table.forget()
    upgrade(table, *UPGRADES)
    ann.cut()

    table.forget("ann")

    assert not is_in_log(table, "SECRET")


def test_an_erasure_clears_a_built_in_assignee_under_its_new_name():
    table, field = (
        Table(mode="kanban", columns=[("stop", "Stop")]),
        KANBAN.kinds["card"].fields["assignee"],
    )
    ann, bob = table.seat("ann"), table.seat("bob")
    upgrade(table, changed(KANBAN, "card", assignee=None, doer=replace(field, was="assignee")))
    card_by(ann)
    card = card_by(bob, doer="Ann")
    ann.cut()

    table.forget("ann")

    assert values(table, card)["doer"] is None


def test_an_erasure_hides_no_entity_whose_text_has_become_a_required_choice(table, ann):
    card = card_by(ann, due="today")
    upgrade(table, changed(V1, "card", due=Field(Choice(["now"]), convert={"today": "now"})))
    ann.cut()

    table.forget("ann")

    assert values(table, card)["due"] == "now"


def test_a_client_comes_back_after_the_history_of_the_upgrades_is_forgotten(table, ann):
    card = card_by(ann)
    ann.cut()
    ann.do(ops.Write(card, {"due": "2027-03-01"}))
    upgrade(table, V2, V3)
    table.forget()

    ann.connect()
    table.settle()

    assert values(table, card)["due_on"] == date(2027, 3, 1)
