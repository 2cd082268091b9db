"""What a user withdraws while they are told that it is private reaches nobody."""

import pytest

from dotboard.crdt import Clock, ops
from dotboard.sync.policy.identity import Identity, from_host
from dotboard.sync.room.thresholds import THRESHOLDS
from tests.sync.player import Player
from tests.sync.table import Table


def come_back_after_the_reveal(table, ann):
    table.enter("group")
    ann.connect()
    table.settle()


def texts_in_history(table, user, sticker):
    return table.history(user, sticker, "text")


def test_a_sticker_written_and_deleted_offline_stays_private(table, ann, bob):
    ann.cut()
    sticker = ann.writes("I quit")
    ann.do(ops.Delete(sticker))

    come_back_after_the_reveal(table, ann)

    assert (ann.view().trash[sticker].text, ann.private()) == ("I quit", {sticker})
    assert not bob.has_heard("quit")
    assert not table.seat("cat").view().trash


def test_a_sticker_reworded_offline_arrives_in_its_last_wording(table, ann, bob):
    ann.cut()
    sticker = ann.writes("The boss is slow")
    ann.do(ops.SetColor(sticker, "pink"))
    ann.do(ops.EditText(sticker, "Reviews are slow"))

    come_back_after_the_reveal(table, ann)

    assert bob.view() == ann.view()
    assert bob.view().stickers[sticker][1:4] == ("Reviews are slow", ("Reviews are slow",), "pink")
    assert texts_in_history(table, "bob", sticker) == ["Reviews are slow"]
    assert (bob.has_heard("boss"), ann.rejections, ann.private()) == (False, {}, set())


def test_a_wording_between_two_others_is_handed_back_and_not_published(table, ann, bob):
    sticker = ann.writes("first")
    phone = table.seat("ann")
    phone.cut()
    phone.do(ops.EditText(sticker, "The boss is slow"))
    phone.do(ops.EditText(sticker, "last"))

    come_back_after_the_reveal(table, phone)

    assert bob.view().stickers[sticker].variants == ("last",)
    assert not bob.has_heard("boss")
    [rejection] = phone.rejections.values()
    assert (rejection.reason, rejection.params.text) == ("withdrawn", "The boss is slow")


def test_a_revealed_sticker_goes_to_the_trash_without_its_offline_wording(table, ann, bob):
    sticker = ann.writes("first")
    ann.cut()
    ann.do(ops.EditText(sticker, "I quit"))
    ann.do(ops.Delete(sticker))

    come_back_after_the_reveal(table, ann)

    assert bob.view().trash[sticker].text == "first"
    assert not bob.has_heard("quit")


def test_a_wording_typed_in_the_trash_is_not_published_though_no_draft_follows(table, ann, bob):
    sticker = ann.writes("first")
    ann.cut()
    ann.do(ops.Delete(sticker))
    ann.do(ops.EditText(sticker, "I quit"))

    come_back_after_the_reveal(table, ann)

    assert bob.view().trash[sticker].text == "first"
    assert not bob.has_heard("quit")
    assert [rejection.reason for rejection in ann.rejections.values()] == ["withdrawn"]


@pytest.mark.parametrize("is_coloured_last", [False, True])
def test_what_is_typed_in_the_trash_stays_private_though_the_delete_is_refused(is_coloured_last):
    table = Table(authorize=lambda identity, params: not isinstance(params, ops.Delete))
    ann, bob = table.seat("ann"), table.seat("bob")
    ann.cut()
    sticker = ann.writes("first")
    ann.do(ops.Delete(sticker))
    ann.do(ops.EditText(sticker, "I quit"))
    if is_coloured_last:
        ann.do(ops.SetColor(sticker, "pink"))

    come_back_after_the_reveal(table, ann)

    assert not bob.has_heard("quit")
    assert (ann.view().stickers[sticker].text, ann.private()) == ("I quit", {sticker})

    ann.do(ops.EditText(sticker, "I stay"))
    table.settle()

    assert bob.view().stickers[sticker].text == "I stay"


def test_an_operation_that_also_makes_something_public_shows_no_earlier_wording(table, ann, bob):
    ann.cut()
    sticker = ann.writes("The boss is slow")
    group = ops.CreateGroup("Pace", ann.place("stop"))
    ann.do(ops.Together([group, ops.SetGroup(sticker, ops.NEW)]))
    ann.do(ops.EditText(sticker, "Reviews are slow"))

    come_back_after_the_reveal(table, ann)

    assert (bob.view(), len(bob.view().groups), ann.rejections) == (ann.view(), 1, {})
    assert not bob.has_heard("boss")


def test_offline_moves_of_a_revealed_sticker_are_all_taken(table, ann, bob):
    sticker = ann.writes("first")
    ann.cut()
    ann.do(ops.EditText(sticker, "second"))
    for column in ("start", "continue"):
        ann.do(ops.Move(sticker, ann.place(column)))

    come_back_after_the_reveal(table, ann)

    assert (bob.view(), ann.rejections) == (ann.view(), {})


def test_a_restore_that_loses_to_a_delete_publishes_nothing(table, ann, bob):
    sticker = ann.writes("I quit")
    stale = ops.restore(ann.doc.state, ops.Restore(sticker), Clock("_", 1, 2))
    ann.tries(ops.Delete(sticker))
    table.enter("group")

    assert ann.forge("_:1", stale) == "ack"

    assert sticker in ann.view().trash
    assert not bob.has_heard("quit")


def test_each_of_a_users_clients_knows_what_is_still_private(table, ann, bob):
    kept, dropped = ann.writes("kept"), ann.writes("dropped")
    ann.tries(ops.Delete(dropped))
    assert (ann.private(), bob.private()) == ({kept, dropped}, set())

    table.enter("group")
    phone = table.seat("ann")
    assert ann.private() == phone.private() == {dropped}

    ann.tries(ops.Restore(dropped))
    assert ann.private() == phone.private() == set()


@pytest.mark.parametrize("withdraw", [ops.Delete, lambda id: ops.EditText(id, "mild")])
def test_undo_never_crosses_the_reveal(table, ann, bob, withdraw):
    sticker, other = ann.writes("harsh"), ann.writes("other")
    ann.tries(withdraw(sticker))
    table.enter("group")
    ann.tries(ops.Move(other, ann.place("start")))
    bob.tries(ops.Move(other, bob.place("continue")))

    assert ann.next_undo().reason == "revealed"
    assert ann.undo() is None
    table.settle()
    assert not bob.has_heard("harsh")


def test_redo_never_crosses_the_reveal(table, ann, bob):
    ann.do(ops.EditText(ann.writes("mild"), "harsh"))
    ann.undo()
    table.settle()
    table.enter("group")

    assert (ann.next_redo().reason, ann.redo()) == ("revealed", None)


@pytest.mark.parametrize("offline", [False, True])
def test_undo_stops_where_a_withheld_sticker_was_restored(table, ann, bob, offline):
    sticker = ann.writes("harsh")
    ann.tries(ops.Delete(sticker))
    table.enter("group")
    ann.tries(ops.EditText(sticker, "mild"))
    if offline:
        ann.cut()
    ann.do(ops.Restore(sticker))
    table.settle()

    assert ann.undo()
    assert ann.undo() is None
    ann.connect()
    table.settle()
    assert bob.view().trash[sticker].text == "mild"
    assert not bob.has_heard("harsh")


def gets_a_snapshot(table, player):
    heard = len(player.heard)
    player.connect()
    table.settle()
    return player.messages(heard)[0]["snapshot"]


def test_the_size_of_anothers_hidden_text_does_not_decide_on_a_snapshot(table, ann, bob):
    bob.cut()
    phone = table.seat("ann")
    phone.cut()
    for _ in range(THRESHOLDS.replay_bytes // 20_000 + 1):
        ann.writes("x" * 20_000)

    assert not gets_a_snapshot(table, bob)
    assert gets_a_snapshot(table, phone)


def test_the_length_of_a_voters_name_does_not_decide_on_a_snapshot():
    def outcomes(name):
        table = Table(mode="open")
        sticker, viewer = table.owner.writes("Deploys are slow"), table.seat("vic", "viewer")
        viewer.cut()
        voter = Player(table, "voter", "participant")
        voter.who = from_host(Identity("voter", "participant", name))
        voter.connect()
        table.settle()
        voter.tries(ops.Vote(sticker))
        for _ in range(6):
            table.owner.writes("x" * 20_000)
        table.owner.writes("x" * 8_500)
        resume, found = viewer.metadata.resume, []
        while not any(found):  # each turn adds fewer bytes than the names differ by
            table.owner.tries(ops.SetColor(sticker, "red"))
            viewer.metadata.resume = resume
            found.append(gets_a_snapshot(table, viewer))
        return found

    assert outcomes("A") == outcomes("A" * 200) != [True]


def test_a_sticker_whose_last_draft_is_refused_shows_as_it_stood():
    table = Table(lambda _, params: not isinstance(params, ops.SetColor))
    ann = table.seat("ann")
    ann.cut()
    sticker = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop"))).id
    ann.do(ops.SetColor(sticker, "pink"))
    table.enter("group")
    ann.connect()
    table.settle()

    assert table.owner.view().stickers[sticker].text == "Deploys are slow"
    assert (len(ann.rejections), ann.private()) == (1, frozenset())


@pytest.mark.parametrize("restores_another", [False, True])
def test_what_stays_in_the_trash_stays_private_when_it_is_changed_with_others(
    table, ann, restores_another
):
    trashed, other = ann.writes("Withdrawn"), ann.writes("Other")
    comment = ann.makes("comment", on=trashed, text="Mine")
    ann.do(ops.Together([ops.Delete(trashed), ops.Delete(other)]))
    table.settle()
    table.enter("group")
    second = ops.Restore(other) if restores_another else ops.Write(comment, {"text": "Still mine"})

    change = ann.do(ops.Together([ops.EditText(trashed, "Reworded"), second]))

    expected = {trashed, comment} if restores_another else {trashed, comment, other}
    assert (ann.private(), ann.outbox.is_draft(change.id)) == (expected, not restores_another)
    table.settle()
    assert (ann.private(), ann.rejections) == (expected, {})
