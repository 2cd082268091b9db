"""No id, stamp or order key ties anonymous work together, and it never gets a name."""

import zlib

import pytest

from dotboard.crdt import ops
from dotboard.crdt.dots import actor_of
from dotboard.crdt.operation import read_operation
from dotboard.protocol import commands
from dotboard.protocol.commands import Configure
from dotboard.sync.client import stamps
from dotboard.sync.client.outbox import OutboxUpdate
from tests.sync.player import Player
from tests.sync.table import Table


@pytest.fixture
def open_table():
    return Table(mode="open", show_authors=False)


def lamport(change):
    return read_operation(change.delta).lamport


def is_signed(player, change):
    return "signed" in player.outbox.entries[change.id].flags


def show_authors(table, shown=True):
    assert table.owner.orders(Configure(show_authors=shown)) == "ack"


def test_no_actor_serves_two_entities_or_two_votes(table, ann):
    stickers = [ann.writes(text) for text in ("My manager bullies me", "I am job hunting")]
    dots = [*stickers, *(ann.do(ops.EditText(id, "Reworded")).id for id in stickers)]
    table.settle()
    table.enter("group")
    dots += [ann.do(ops.SetColor(id, "pink")).id for id in stickers]
    table.settle()
    table.enter("vote")
    votes = [ann.do(ops.Vote(stickers[0])).id for _ in range(2)]
    dots += [*votes, ann.do(ops.Unvote(votes[0])).id, ann.undo().id]
    table.settle()
    table.enter("actions")
    dots.append(ann.do(ops.CreateAction("I will book the room", assignee="Ann")).id)
    table.settle()

    assert not ann.rejections
    assert len(set(map(actor_of, dots))) == len(dots)


def test_hidden_work_raises_no_stamp_of_other_work(table, ann):
    busy = ann.writes("First")
    for number in range(5):
        ann.do(ops.EditText(busy, f"Wording {number}"))
    table.settle()

    assert lamport(ann.do(ops.CreateSticker("Second", ann.place("stop")))) == 1


def test_what_stays_hidden_after_the_reveal_raises_no_public_stamp(table, ann, bob):
    shown, trashed = bob.writes("Shown"), ann.writes("Withdrawn")
    for number in range(5):
        ann.do(ops.EditText(trashed, f"Wording {number}"))
    ann.do(ops.Delete(trashed))
    bob.do(ops.EditText(shown, "Reworded"))
    table.settle()
    table.enter("group")

    made = [one.do(ops.CreateGroup("Speed", one.place("stop"))) for one in (ann, bob)]

    assert list(map(lamport, made)) == [3, 3]


def test_the_kept_public_lamport_is_the_one_that_is_counted_afresh(table, ann, bob):
    def check():
        table.settle()
        for one in (ann, bob):
            op = one.dry_run(ops.CreateAction("Public"))
            assert op.lamport == stamps.public_lamport(one.doc.state, one.is_hidden) + 1

    hers, trashed = ann.writes("Hers"), ann.writes("Trashed")
    for step in (ops.EditText(hers, "a"), *[ops.EditText(trashed, "b")] * 4, ops.Delete(trashed)):
        ann.do(step)
        check()
    table.enter("group")
    check()
    for step in (ops.SetColor(hers, "pink"), ops.Restore(trashed), ops.CreateAction("Refused")):
        ann.do(step)
        check()


def test_an_order_key_is_not_made_from_a_dot(open_table, monkeypatch):
    ann, hashed = open_table.seat("ann"), []
    monkeypatch.setattr(zlib, "crc32", lambda data: hashed.append(data.decode()) or 0)
    places = [ann.place("stop"), ann.place("stop")]
    monkeypatch.undo()
    ids = [ann.do(ops.CreateSticker("Text", place)).id for place in places]

    assert len(set(map(actor_of, hashed + ids))) == 4


def test_showing_authors_names_only_later_work_and_tells_everybody(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    before = ann.writes("Anonymous")
    show_authors(open_table)
    after = ann.writes("Signed")
    edit = ann.do(ops.EditText(before, "Still anonymous"))

    assert not is_signed(ann, edit)
    assert actor_of(edit.id) != actor_of(after)
    open_table.settle()
    assert bob.metadata.authors == {actor_of(after): "Ann"}
    assert bob.events("settings")[-1].show_authors


def test_undo_and_redo_never_sign_what_was_written_anonymously(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    show_authors(open_table)
    his = bob.writes("Bob's")
    open_table.owner.orders(commands.Configure(show_authors=False))
    ann.do(ops.EditText(his, "Ann's anonymous words"))
    open_table.settle()
    show_authors(open_table)

    assert [is_signed(ann, step()) for step in (ann.undo, ann.redo)] == [False, False]
    assert is_signed(ann, ann.do(ops.EditText(his, "Ann's signed words")))
    assert not is_signed(ann, ann.undo())  # which brings the anonymous words back


def test_the_undo_of_signed_work_is_signed_and_says_that_it_is_an_undo():
    table = Table(mode="open", show_authors=True)
    ann = table.seat("ann")
    ann.do(ops.EditText(ann.writes("First"), "Second"))

    assert ann.outbox.entries[ann.undo().id].flags == ("signed", "undo")


def test_a_comment_on_ones_own_hidden_anonymous_sticker_is_not_signed(table, ann):
    sticker = ann.writes("Anonymous")
    show_authors(table)

    assert not is_signed(ann, ann.do(ops.Create("comment", {"on": sticker, "text": "Mine"})))


def test_a_vote_is_never_signed():
    table = Table(mode="open", show_authors=True)
    ann = table.seat("ann")

    assert not is_signed(ann, ann.do(ops.Vote(ann.writes("Signed"))))


def test_a_change_of_actor_makes_no_conflict_with_oneself(table, ann):
    sticker = ann.writes("One")
    ann.do(ops.EditText(sticker, "Two"), replacing=["One"])
    table.settle()
    table.enter("group")
    ann.do(ops.EditText(sticker, "Three"), replacing=["One"])
    table.settle()

    assert table.owner.view().stickers[sticker].variants == ("Three",)


@pytest.mark.parametrize("mode", ["retro", "open"])
def test_a_write_replaces_what_a_refused_write_before_it_would_have(mode):
    table = Table(lambda _, params: getattr(params, "text", "") != "Refused", mode=mode)
    ann = table.seat("ann")
    sticker = ann.writes("One")
    ann.do(ops.EditText(sticker, "Refused"))
    ann.do(ops.EditText(sticker, "Three"))
    table.settle()

    assert len(ann.rejections) == 1
    assert ann.view().stickers[sticker].variants == ("Three",)


def test_an_update_of_the_file_holds_only_the_new_actors(open_table):
    ann = Player(open_table, "ann", "participant", OutboxUpdate.empty()).connect()
    open_table.settle()
    for _ in range(3):
        sticker = ann.do(ops.CreateSticker("Text", ann.place("stop"))).id
        ann.saved(ann.unsaved())
        open_table.settle()

        assert ann.unsaved().actors == {actor_of(sticker): False}
