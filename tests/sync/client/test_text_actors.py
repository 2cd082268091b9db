"""A caret ties an actor to a name, so that actor must have typed nothing that is anonymous."""

from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.crdt.anchors import anchor_at
from dotboard.schema import Allow, Field, Kind, Schema, Text
from tests.sync.table import Table

TEXT = Field(Text(1000), merge="characters", default="")
CARD = Kind({"body": TEXT, "notes": TEXT})


def cards(*rules, private=False):
    kinds, allow = {"card": replace(CARD, private=private)}, [Allow("create", "card"), *rules]
    schema = Schema("cards", kinds=kinds, phases=["alone", "together"], allow=allow)
    table = Table(schema=schema, anonymous=True)
    return table, table.seat("ann"), table.seat("bob")


def named_by_caret(table, ann, bob, id, field):
    """The actor that Bob sees beside Ann's name, when her caret is after the first character."""
    ann.set_caret(anchor_at(ann.doc, id, field, 1))
    table.settle()
    carets = [caret for person in bob.people for caret, _ in person.carets]
    return carets[0].after.split(":")[0] if carets else None


def writers(player, id, field):
    return set(player.doc.text(id, field).writers)


@pytest.mark.parametrize("on_her_card", [False, True])
def test_a_caret_in_shared_notes_does_not_name_the_author_of_another_text(on_her_card):
    table, ann, bob = cards(
        Allow("write", "card", fields=["body"], own=True), Allow("write", "card", fields=["notes"])
    )
    hers, his = ann.makes("card"), bob.makes("card")
    shared = hers if on_her_card else his
    table.settle()
    ann.do(ops.Splice(hers, "body", 0, 0, "My boss is awful"))
    ann.do(ops.Splice(shared, "notes", 0, 0, "ok"))
    for step in (ann.undo, ann.undo, ann.redo, ann.redo):
        assert step()

    named = named_by_caret(table, ann, bob, shared, "notes")

    assert bob.view().entities[hers].values["body"] == "My boss is awful"
    assert writers(bob, shared, "notes") == {named}
    assert named not in writers(bob, hers, "body")


@pytest.mark.parametrize("private", [False, True])
def test_a_caret_does_not_name_who_typed_while_the_text_was_theirs_alone(private):
    table, ann, bob = cards(
        Allow("write", "card", own=True),
        Allow("write", "card", phases=["together"]),
        private=private,
    )
    card = ann.makes("card")
    ann.do(ops.Splice(card, "body", 0, 0, "My boss is awful"))
    table.settle()
    before = writers(ann, card, "body")
    table.enter("together")
    ann.do(ops.Splice(card, "body", 0, 0, "Who wrote this? "))
    ann.undo()
    ann.redo()

    named = named_by_caret(table, ann, bob, card, "body")

    [later] = writers(bob, card, "body") - before
    assert named == (None if private else later)
