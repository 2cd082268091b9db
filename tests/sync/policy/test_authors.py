"""What was written while authors were hidden is never attributed, whatever is set later."""

import pytest

from dotboard.crdt import ops
from dotboard.crdt.anchors import anchor_at
from dotboard.crdt.dots import actor_of
from dotboard.protocol import commands
from dotboard.schema import Field, Kind, Place, Schema, Text
from dotboard.store.reading import reader
from dotboard.sync.client.splices import delta_of
from dotboard.sync.room.history import Past
from dotboard.sync.room.members import members_of
from tests.sync.table import Table

CARD = Kind(
    {"details": Field(Text(999), merge="characters", default=""), "place": Field(Place())},
    private=True,
)
PRIVATE_CARDS = Schema("cards", kinds={"card": CARD}, phases=["draft", "work"])


def show_authors(table):
    assert table.owner.orders(commands.Configure(show_authors=True)) == "ack"


def authors_in_history(table, id):
    past = Past(table.server.board, table.reader("olga"), id)
    return [revision.author for revision in past.revisions(reader(table.store, "b"), "text", 0)]


@pytest.mark.parametrize("restart", [False, True])
def test_showing_authors_names_only_later_work(table, ann, restart):
    earlier = ann.writes("My manager bullies me")
    table.enter("group")
    show_authors(table)
    later = ann.writes("More cake")
    if restart:
        table.restart()

    names = table.seat("cy").metadata.authors

    assert (names.get(actor_of(earlier)), names.get(actor_of(later))) == (None, "Ann")
    assert table.owner.metadata.authors == names
    assert authors_in_history(table, earlier) == [None]
    assert authors_in_history(table, later) == ["Ann"]


def test_work_done_offline_stays_anonymous_though_authors_show_when_it_arrives(table, ann):
    table.enter("group")
    ann.cut()
    id = ann.do(ops.CreateSticker("I am job hunting", ann.place("stop"))).id
    show_authors(table)

    ann.connect()
    table.settle()

    assert id in table.owner.view().stickers
    assert table.owner.metadata.authors == {}
    assert members_of(table.server.board, table.reader("olga")) == []


def test_an_author_who_edits_her_anonymous_sticker_later_is_not_named(table, ann):
    id = ann.writes("My manager bullies me")
    table.enter("group")
    show_authors(table)

    ann.set_editing(id)
    assert ann.tries(ops.EditText(id, "My manager is harsh")) == "ack"

    assert authors_in_history(table, id) == [None, None]
    assert [person.editing for person in table.owner.people] == [(), ()]


@pytest.mark.parametrize(("typed_in_private", "carets"), [(True, 0), (False, 1)])
def test_no_caret_shows_in_a_text_that_was_typed_in_private(typed_in_private, carets):
    table = Table(schema=PRIVATE_CARDS, mode="custom", show_authors=False)
    ann = table.seat("ann")
    id = ann.makes("card", place=ann.place("todo"))
    if typed_in_private:
        ann.tries(ops.Splice(id, "details", 0, 0, "My manager bullies me"))
    table.enter("work")
    table.restart()

    ann.set_caret(anchor_at(ann.doc, id, "details", 0))
    table.settle()

    assert sum(len(person.carets) for person in table.owner.people) == carets


def test_nobody_is_named_for_changing_an_anonymous_sticker(table, ann):
    """Bob's name on a change would tell that he is not the author."""
    id = ann.writes("My manager bullies me")
    table.enter("group")
    show_authors(table)

    assert table.owner.tries(ops.EditText(id, "A manager is harsh")) == "ack"

    assert authors_in_history(table, id) == [None, None]


def test_an_erasure_does_not_point_out_the_users_anonymous_work(table, ann):
    ann.writes("My manager bullies me")
    table.enter("group")
    show_authors(table)

    table.forget("ann")

    assert table.seat("cy").metadata.authors == {}


def test_words_that_were_removed_in_private_cannot_be_guessed_by_undoing():
    table = Table(schema=PRIVATE_CARDS, mode="custom")
    ann, eve = table.seat("ann"), table.seat("eve")
    id = ann.makes("card", place=ann.place("todo"))
    typist = actor_of(ann.do(ops.Splice(id, "details", 0, 0, "ok bad")).id)
    table.settle()
    ann.tries(ops.Splice(id, "details", 3, 3))
    table.enter("work")
    table.restart()

    def guess(letter):
        me = f"guess-{letter}"
        text = (), ((typist, 4, 1, 2, me),), ((me, 1),), ((typist, 4, 1, letter),)
        return eve.forge(f"{me}:1", delta_of(id, "details", text))

    assert guess("b") == guess("x") == "unknown_target"
