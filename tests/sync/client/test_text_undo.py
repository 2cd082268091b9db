"""Undo in a shared text brings back the same characters, and the server checks that it does."""

from random import Random

import pytest

from dotboard.crdt import ops
from dotboard.crdt.anchors import anchor_at, locate
from dotboard.sync.client import splices
from dotboard.sync.log.entries import Forget
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot, replay
from tests.sync.client.test_typing import START, Desk


def desk_with(text, phase="together"):
    desk = Desk(phase)
    desk.splice(desk.owner if phase == "together" else desk.ann, 0, 0, text)
    desk.settle()
    return desk


def forget(desk, user=None):
    desk.server.request(Forget(user))
    desk.work(desk.server)
    desk.restart()


def is_stored(desk, text):
    return text in repr(replay(desk.store.read("b", 0, 10_000)).doc.state)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_two_people_remove_overlapping_words_and_both_undo(one_by_one):
    desk = desk_with("ship the new build today")
    desk.splice(desk.ann, 9, 4)
    desk.splice(desk.bob, 5, 14)
    desk.settle()

    desk.ann.undo()
    if one_by_one:
        assert desk.agreed() == "ship today"
    desk.bob.undo()

    assert desk.agreed() == "ship the new build today"


def test_undo_finds_a_word_that_another_has_removed_and_brought_back():
    desk = Desk()
    desk.type(desk.ann, 0, "keep oops")
    desk.settle()
    anchor = anchor_at(desk.ann.doc, desk.page, "body", 7)
    desk.splice(desk.bob, 5, 4)
    desk.bob.undo()
    desk.settle()
    assert locate(desk.ann.doc, anchor) == 7

    desk.ann.undo()

    assert desk.agreed() == "keep "


def test_a_word_whose_typing_was_undone_stays_gone_when_its_removal_is_undone():
    desk = Desk()
    desk.type(desk.ann, 0, "keep oops")
    desk.settle()
    desk.splice(desk.bob, 5, 4)
    desk.settle()

    desk.ann.undo()
    desk.settle()
    desk.bob.undo()

    assert desk.agreed() == "keep "
    desk.ann.redo()
    assert desk.agreed() == "keep oops"


@pytest.mark.parametrize("seed", range(25))
def test_undoing_every_edit_in_any_order_gives_the_text_back_and_redo_restores(seed, monkeypatch):
    monkeypatch.setattr(splices, "MAX_RANGES", 2)
    monkeypatch.setattr(splices, "MAX_INSERTED", 3)
    random, desk = Random(seed), desk_with("0123456789😀")
    players = [desk.ann, desk.bob, desk.seat("cy")]
    for _ in range(40):
        player = random.choice(players)
        size = len(desk.text(player))
        start, letters = (
            random.randint(0, size),
            random.choices("ab 😀", k=random.choice([0, 1, 4])),
        )
        if random.random() < 0.25 and player.next_undo().message == "the typing in body":
            player.undo()
        else:
            remove = min(size - start, random.choice([0, 1, 1, 6]))
            desk.splice(player, start, remove, "".join(letters))
        if random.random() < 0.3:
            desk.settle()
    edited = desk.agreed()

    def in_any_order(step, turns):
        for player in random.sample(turns, len(turns)):
            assert step(player)
            if random.random() < 0.3:
                desk.settle()

    turns = []
    while able := [p for p in players if p.next_undo().message == "the typing in body"]:
        turns.append(random.choice(able))
        in_any_order(type(desk.ann).undo, turns[-1:])
    assert desk.agreed() == "0123456789😀"
    desk.restart()
    in_any_order(type(desk.ann).redo, turns)
    assert desk.agreed() == desk.text(desk.seat("dee")) == edited
    assert not any(player.rejections for player in players)


def test_an_undo_in_a_later_phase_ties_no_two_actors_together():
    desk = desk_with("Hello")
    removal = desk.splice(desk.bob, 0, 2)
    desk.settle()
    desk.bob.metadata.phase = "closed"  # so that typing would take another actor

    assert desk.bob.undo().id.split(":")[0] == removal.id.split(":")[0]
    assert desk.agreed() == "Hello"


def test_the_server_takes_no_undo_on_trust():
    desk = Desk()
    assert desk.forge("f:1", (("f", 1, 3, START, "abc"),)) == "ack"

    def sends(dot, level, remover, kept="", length=2):
        actor, counter = dot.split(":")
        removal, back = ("f", 1, length, level, remover), (("f", 1, len(kept), kept),)
        return desk.forge(dot, (), (removal,), ((actor, int(counter)),), back if kept else ())

    assert sends("g:1", 1, "g") == "ack"
    assert sends("h:1", 2, "g", "ab") == "invalid_shape"
    assert sends("g:2", 2, "g") == sends("g:3", 2, "g", "a") == "invalid_shape"
    assert sends("g:4", 3, "g", "ab") == "invalid_shape"
    assert sends("g:5", 2, "g", "xb") == sends("g:6", 2, "g", "abx", 3) == "unknown_target"
    assert sends("h:2", 2, "h", "ab") == "ack"
    assert desk.agreed() == "c"
    assert sends("g:7", 4, "g", "ab") == "ack"
    assert sends("g:8", 3, "g") == "dot_reused"
    assert desk.agreed() == "abc"


def test_a_snapshot_of_the_server_keeps_what_an_undo_needs():
    desk = desk_with("Hello")
    desk.splice(desk.bob, 1, 3)
    desk.settle()

    board = decode_snapshot(encode_snapshot(replay(desk.store.read("b", 0, 10_000))))

    assert [stretch[3] for stretch in board.doc.text(desk.page, "body").removals.kept] == ["ell"]


def test_an_undo_cannot_take_a_text_past_its_length():
    desk = Desk()
    desk.splice(desk.owner, 0, 0, "abcde", "motto")
    desk.settle()
    desk.splice(desk.ann, 0, 3, "", "motto")
    desk.splice(desk.bob, 0, 3, "", "motto")
    desk.settle()
    desk.splice(desk.owner, 0, 0, "x", "motto")
    desk.settle()

    assert desk.ann.undo()
    desk.settle()
    late = desk.bob.undo()
    desk.settle()

    assert not desk.ann.rejections  # Bob's removal still stood, so her undo showed nothing.
    rejection = desk.bob.rejections[late.id]
    assert (rejection.reason, rejection.params.insert) == ("too_large", "abc")


def test_nobody_who_joins_later_is_sent_what_is_removed():
    desk = desk_with("a covert plan")
    desk.splice(desk.ann, 2, 7)
    desk.splice(desk.bob, 2, 7)
    desk.ann.undo()
    desk.settle()
    desk.restart()

    cy = desk.seat("cy")

    assert not cy.has_heard("covert")
    desk.bob.undo()
    assert desk.agreed() == desk.text(cy) == "a covert plan"


def test_the_reveal_shows_nothing_that_was_brought_back_and_removed_again():
    desk = desk_with("The boss is awful", "alone")
    desk.splice(desk.ann, 12, 5, "busy")
    desk.ann.undo()
    desk.settle()
    desk.ann.redo()
    desk.ann.cut()
    desk.ann.connect()
    desk.settle()
    desk.ann.cut()
    desk.ann.undo()
    desk.ann.redo()

    desk.enter("together")
    desk.ann.connect()

    assert desk.agreed() == "The boss is busy"
    assert not desk.bob.has_heard("awful")


def test_an_erasure_takes_the_words_that_another_user_brought_back():
    desk = Desk()
    desk.splice(desk.owner, 0, 0, "Note: ")
    desk.settle()
    desk.splice(desk.seat("cy"), 6, 0, "call 5550100")
    desk.settle()
    desk.splice(desk.bob, 0, 18)
    desk.bob.undo()
    desk.settle()

    forget(desk, "cy")

    assert desk.agreed() == "Note: "
    assert not any(b"5550100" in record.body for record in desk.store.read("b", 0, 10_000))


@pytest.mark.parametrize("user", [None, "olga"])
def test_an_offline_undo_cannot_bring_back_what_was_forgotten_or_erased(user):
    desk = desk_with("world")
    desk.splice(desk.owner, 0, 0, "covert ")
    desk.settle()
    desk.splice(desk.bob, 0, 12)
    desk.settle()
    assert is_stored(desk, "covert")
    desk.bob.cut()
    late = desk.bob.undo()

    forget(desk, user)
    desk.bob.connect()

    assert desk.agreed() == ""
    assert not is_stored(desk, "covert")
    rejection = desk.bob.rejections[late.id]
    assert rejection.reason == "unknown_target"
    assert rejection.params == ops.Splice(desk.page, "body", None, 0, "covert world")
