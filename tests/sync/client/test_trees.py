"""Undo and a restored backup, where entities stand in entities."""

import pytest

from dotboard.crdt import ops
from dotboard.schema import Field, Kind, Place, Ref, Schema, Text
from tests.sync.client.test_recovery import Backup
from tests.sync.table import Table

TITLE = Field(Text(20), default="")
LISTS = Schema(
    "lists",
    kinds={
        "list": Kind({"title": TITLE}),
        "card": Kind({"title": TITLE, "place": Field(Place("list", "card"))}),
        "remark": Kind({"on": Field(Ref("list", on_delete="cascade"), fixed=True)}),
    },
)


@pytest.fixture(params=[True, False], ids=["signed", "anonymous"])
def table(request):
    return Table(schema=LISTS, show_authors=request.param)


def card_in(player, parent):
    return player.makes("card", place=player.place(parent))


def test_a_card_that_was_moved_to_a_newer_list_returns_to_a_restored_server(table, ann, bob):
    backup = Backup(table)
    card = card_in(ann, ann.makes("list"))
    newer = ann.makes("list")
    ann.tries(ops.Move(card, ann.place(newer)))

    backup.restore()
    ann.connect(), bob.connect()
    table.settle()

    assert ann.rejections == {}
    assert bob.view().entities[card].parent == newer


@pytest.mark.parametrize("work", ["a card", "a remark", "an edit", "a move"])
def test_undoing_a_creation_takes_nobody_elses_work_into_the_trash(table, ann, bob, work):
    older = card_in(ann, bob.makes("list"))
    ann._undo.clear()
    soon = ann.makes("list")
    if work == "a card":
        card_in(bob, soon)
    elif work == "a remark":
        bob.makes("remark", on=soon)
    elif work == "an edit":
        bob.tries(ops.Write(card_in(ann, soon), {"title": "Mine"}))
    else:
        bob.tries(ops.Move(older, bob.place(soon)))

    assert ann.undo() is None


def test_a_card_that_is_in_the_trash_already_does_not_stop_an_undo(table, ann, bob):
    soon = ann.makes("list")
    bob.tries(ops.Delete(card_in(bob, soon)))

    ann.undo()

    assert soon in ann.view().deleted


@pytest.mark.parametrize("is_built_on", [False, True])
@pytest.mark.parametrize("as_one_operation", [False, True])
def test_a_new_list_that_was_filled_with_others_cards_is_undone_whole_or_not_at_all(
    table, ann, bob, as_one_operation, is_built_on
):
    first = bob.makes("list")
    card = card_in(bob, first)
    card_in(bob, card)
    if as_one_operation:
        soon = ann.do(ops.Together([ops.Create("list", {}), ops.Move(card, ann.place(ops.NEW))])).id
    else:
        with ann.transaction():
            soon = ann.do(ops.Create("list", {})).id
            ann.do(ops.Move(card, ann.place(soon)))
    table.settle()
    if is_built_on:
        card_in(bob, soon)

    ann.undo()
    table.settle()

    assert bob.view().entities[card].parent == (soon if is_built_on else first)
    assert set(bob.view().deleted) == (set() if is_built_on else {soon})
