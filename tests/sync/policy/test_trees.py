"""What a server makes of trees: cycles, depth, limits, private parents, forgetting and runs."""

import pytest

from dotboard.crdt import ops
from dotboard.crdt.tree import MAX_TREE_DEPTH
from dotboard.protocol import commands
from dotboard.schema import KANBAN, Field, Flag, Kind, Ref, Schema
from dotboard.sync.log.entries import to_entry
from tests.crdt.outline import OUTLINE
from tests.sync.table import Table


@pytest.fixture
def table():
    return Table(schema=OUTLINE)


def add(player, parent, kind="item", text=""):
    return player.makes(kind, text=text, place=(parent, "V"))


def chain(player, parent, length, kind="item"):
    return [parent := add(player, parent, kind) for _ in range(length)]


def test_a_move_that_makes_a_cycle_is_refused_even_through_the_trash(table):
    ann = table.owner
    top, middle, leaf = chain(ann, "start", 3)
    ann.tries(ops.Delete(middle))

    assert ann.tries(ops.Move(top, (leaf, "V"))) == "cycle"
    assert ann.tries(ops.Move(top, (top, "V"))) == "cycle"
    assert ann.tries(ops.Create("item", {"place": (ops.NEW, "V")})) == "cycle"
    swap = ops.Together([ops.Move(top, (leaf, "V")), ops.Move(leaf, ("start", "V"))])
    assert ann.tries(swap) == "ack"


def test_the_depth_counts_what_a_move_takes_along_but_nothing_hidden(table):
    ann, bob = table.owner, table.seat("bob")
    deep = chain(ann, "start", MAX_TREE_DEPTH + 1)
    top, leaf = chain(ann, "start", 2)
    add(bob, leaf, "idea")

    assert ann.tries(ops.Create("item", {"place": (deep[-1], "V")})) == "too_large"
    assert ann.tries(ops.Move(top, (deep[-2], "V"))) == "too_large"
    assert bob.tries(ops.Move(top, (deep[-3], "V"))) == "too_large"
    assert ann.tries(ops.Move(top, (deep[-3], "V"))) == "ack"


def test_a_limit_counts_what_a_parent_brings_along_and_nothing_in_the_trash(table):
    ann = table.owner
    one, other = add(ann, "stop", "list"), add(ann, "start", "list")
    chain(ann, one, 2), chain(ann, other, 2)
    move = ops.Move(other, ("stop", "V"))

    assert ann.tries(move) == "limit"
    assert ann.tries(ops.Delete(one)) == "ack"
    assert ann.tries(move) == "ack"
    assert ann.tries(ops.Restore(one)) == "limit"


def test_reactions_to_a_card_in_the_trash_cannot_keep_it_there():
    ann = Table(schema=KANBAN).owner
    card = ann.makes("card", title="Ship it", place=("start", "V"))
    ann.tries(ops.Delete(card))
    reaction = ops.Create("reaction", {"on": card, "emoji": "👍"})

    assert [ann.tries(reaction), ann.tries(reaction)] == ["ack", "limit"]
    assert ann.tries(ops.Restore(card)) == "ack"


def test_what_stands_in_a_private_entity_is_revealed_with_it(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    public, idea = add(ann, "start"), ann.makes("idea")
    item = add(ann, idea, text="Secret")

    assert ann.tries(ops.Move(public, (idea, "V"))) == "unknown_target"
    assert not bob.has_heard("Secret")

    table.enter("work")
    assert bob.view().entities[item].parent == idea


def thrown_away_with_its_parent(table):
    """Ann's idea stands two levels below a deleted item, and another refers to it."""
    ann, bob = table.seat("ann"), table.seat("bob")
    top, leaf = chain(bob, "start", 2)
    idea = add(ann, leaf, "idea", "Secret")
    other = ann.makes("idea", text="Secret too", like=idea)
    assert bob.tries(ops.Delete(top)) == "ack"
    table.enter("work")
    return ann, bob, top, leaf, {idea, other}


@pytest.mark.parametrize("way_out", ["restore", "move the parent", "move the idea"])
def test_a_private_entity_below_a_deleted_one_is_hidden_until_it_leaves_the_trash(table, way_out):
    ann, bob, top, leaf, ideas = thrown_away_with_its_parent(table)
    [idea] = ideas & ann.view().deleted.keys()
    edit = ann.do(ops.Write(idea, {"text": "Secret, reworded"}))
    assert ann.outbox.is_draft(edit.id)
    table.settle()
    table.restart()
    assert ann.private() == ideas
    assert not bob.has_heard("Secret")

    if way_out == "move the idea":
        assert ann.tries(ops.Write(idea, {"place": None})) == "ack"
    else:
        deed = ops.Restore(top) if way_out == "restore" else ops.Move(leaf, ("start", "W"))
        assert bob.tries(deed) == "ack"

    assert ideas <= bob.view().entities.keys()
    assert table.history("bob", idea, "text") == ["Secret, reworded"]
    assert to_entry(table.log[-1]).event.reveals  # So the search index gets both.
    assert not ann.private()


def test_a_restored_private_entity_stays_hidden_while_its_parent_is_in_the_trash(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    parent = add(bob, "start")
    idea = add(ann, parent, "idea", "Secret")
    ann.tries(ops.Delete(idea)), bob.tries(ops.Delete(parent))
    table.enter("work")

    assert ann.tries(ops.Restore(idea)) == "ack"
    assert not bob.has_heard("Secret")

    bob.tries(ops.Restore(parent))
    assert idea in bob.view().entities


def test_an_idea_that_is_written_and_thrown_away_offline_is_not_revealed(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    parent = add(bob, "start")
    ann.cut()
    idea = add(ann, parent, "idea", "Secret")
    ann.do(ops.Delete(parent))
    table.enter("work")

    ann.connect()
    table.settle()

    assert parent in bob.view().deleted
    assert not bob.has_heard("Secret")
    ann.tries(ops.Restore(parent)), ann.tries(ops.Write(idea, {"text": "Open"}))
    assert bob.view().entities[idea].values["text"] == "Open"


def test_an_upgrade_that_ends_a_cascade_reveals_what_it_kept_in_the_trash():
    def notes(**options):
        note = Kind({"on": Field(Ref("topic", **options))}, private=True)
        topic = Kind({"open": Field(Flag(), default=True)})
        return Schema("notes", {"topic": topic, "note": note}, phases=["draft", "work"])

    table = Table(schema=notes(on_delete="cascade"))
    ann, topic = table.seat("ann"), table.owner.makes("topic")
    note = ann.makes("note", on=topic)
    table.owner.tries(ops.Delete(topic))
    table.enter("work")
    assert not table.owner.has_heard(note)

    table.server.request(notes())
    table.settle()

    assert note in table.owner.view().entities
    assert not ann.private()


def test_forgetting_takes_all_that_is_in_the_trash_and_reveals_nothing(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    top, leaf = chain(ann, "start", 2)
    ann.makes("remark", on=leaf)
    idea = ann.makes("idea")
    item = add(ann, idea, text="Withdrawn")
    ann.makes("idea", text="Secret", like=item)
    ann.tries(ops.Delete(top)), ann.tries(ops.Delete(idea))

    table.forget()
    table.enter("work")

    assert not bob.doc.entities
    assert not bob.has_heard("Secret")
    assert [entity.values["text"] for entity in ann.view().deleted.values()] == ["", ""]


def test_no_column_can_be_called_new_where_that_could_mean_an_entity(table):
    assert table.owner.orders(commands.Configure(columns=["stop", "new"])) == "invalid_shape"


def append_offline(player, name):
    player.cut()
    for number in "123":
        player.do(ops.Create("card", {"title": name + number, "place": player.place("start")}))


@pytest.mark.parametrize("show_authors", [True, False])
def test_runs_of_two_clients_do_not_interleave(show_authors):
    table = Table(schema=KANBAN, show_authors=show_authors)
    ann, bob = table.seat("ann"), table.seat("bob")
    append_offline(ann, "a"), append_offline(bob, "b")
    ann.connect(), bob.connect()
    table.settle()

    titles = "".join(card.values["title"] for card in ann.view().columns["start"])
    assert titles in ("a1a2a3b1b2b3", "b1b2b3a1a2a3")


@pytest.mark.parametrize("mode", ["retro", "open"])
def test_no_order_key_ties_private_or_separate_unsigned_stickers_together(mode):
    ann = Table(mode=mode, show_authors=False).seat("ann")
    if mode == "retro":
        ann.cut()

    ids = [ann.writes(text) for text in "abc"]

    assert len({ann.view().stickers[id].place[1][4:8] for id in ids}) == 3
