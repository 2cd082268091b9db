import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from tests.sync.table import Table


@pytest.fixture
def table(open_table):
    return open_table


@pytest.fixture
def sticker(ann, bob):
    return ann.writes("first")


def shown(player):
    view = player.view()
    return view.stickers, view.groups, view.actions, sorted(view.votes.values())


def test_every_operation_is_undone_and_redone_in_turn(table, ann, bob):
    past = [shown(ann)]

    def do(params):
        id = ann.do(params).id
        past.append(shown(ann))
        return id

    sticker = do(ops.CreateSticker("first", ann.place("stop")))
    group = do(ops.CreateGroup("Speed", ann.place("start")))
    action = do(ops.CreateAction("Cache"))
    for params in [
        ops.EditText(sticker, "second"),
        ops.SetColor(sticker, "pink"),
        ops.Move(sticker, ann.place("continue")),
        ops.SetGroup(sticker, group),
        ops.SetField(sticker, "x.tag", 1),
        ops.RenameGroup(group, "Pace"),
        ops.Assign(action, "bob"),
        ops.SetDone(action, True),
        ops.Delete(group),
        ops.Restore(group),
    ]:
        do(params)
    do(ops.Unvote(do(ops.Vote(sticker))))

    for step, boards in ((ann.undo, past[-2::-1]), (ann.redo, past[1:])):
        for board in boards:
            assert step()
            table.settle()
            assert shown(bob) == board
        assert step() is None


def test_undo_passes_over_what_another_has_changed_since(ann, bob, sticker):
    ann.do(ops.SetColor(sticker, "pink"))
    ann.tries(ops.EditText(sticker, "second"))
    bob.tries(ops.EditText(sticker, "Bob's"))

    assert ann.undo()
    assert ann.undo() is None  # nor is the sticker trashed with his text in it
    assert ann.view().stickers[sticker][1:4] == ("Bob's", ("Bob's",), "yellow")


def test_undo_leaves_a_conflict_alone(table, ann, bob, sticker):
    ann.do(ops.EditText(sticker, "Ann's"))
    bob.tries(ops.EditText(sticker, "Bob's"))

    assert ann.undo() is None


def test_undo_puts_anothers_value_back_and_goes_no_further(ann, bob, sticker):
    bob.tries(ops.EditText(sticker, "Bob's"))
    ann.do(ops.EditText(sticker, "Ann's"))

    assert ann.undo()
    assert ann.undo() is None
    assert ann.view().stickers[sticker].text == "Bob's"


def test_an_undo_keeps_a_change_that_it_had_not_seen(table, ann, bob, sticker):
    ann.tries(ops.EditText(sticker, "second"))
    bob.do(ops.EditText(sticker, "Bob's"))
    ann.undo()
    table.settle()

    assert set(ann.view().stickers[sticker].variants) == {"first", "Bob's"}


def test_undoing_a_resolution_brings_back_every_wording(table, ann, bob, sticker):
    cat = table.seat("cat")
    for player in (ann, bob, cat):
        player.do(ops.EditText(sticker, f"{player.who.name}'s"))
    table.settle()
    conflict = ann.view().stickers[sticker].variants
    ann.tries(ops.EditText(sticker, "Bob's"))

    for step, variants in [(ann.undo, conflict), (ann.redo, ("Bob's",)), (ann.undo, conflict)]:
        assert step()
        table.settle()
        assert bob.view().stickers[sticker].variants == variants
    assert (len(conflict), ann.rejections) == (3, {})


def test_undo_says_what_it_would_take_back_or_why_it_cannot(table, ann, sticker):
    ann.tries(ops.EditText(sticker, "second"))
    assert ann.next_undo() == (ops.EditText(sticker, "first"), None, "the change of text")
    assert ann.next_redo()[:2] == (None, "nothing")

    table.owner.orders(commands.Grant(user="ann", role="viewer"))
    assert ann.next_undo().reason == "forbidden"


def test_a_refused_operation_is_not_undone(ann, sticker):
    for _ in range(4):
        ann.tries(ops.Vote(sticker))
    ann.undo()

    assert ann.view().stickers[sticker].votes == 2


def test_a_new_operation_ends_the_redo(ann, sticker):
    ann.do(ops.SetColor(sticker, "pink"))
    ann.undo()
    ann.do(ops.SetColor(sticker, "blue"))

    assert ann.redo() is None


def test_typing_in_an_entity_that_was_refused_is_not_undone():
    table = Table()
    ann = table.seat("ann")
    table.enter("discuss")
    sticker = ann.do(ops.CreateSticker("Too late", ann.place("stop"))).id
    ann.speak()
    ann.do(ops.Splice(sticker, "notes", 0, 0, "Still unsent"))
    table.work(table.server)
    table.deliver(table.server)

    assert list(ann.rejections) == [sticker]
    assert (ann.next_undo().reason, ann.undo()) == ("nothing", None)
