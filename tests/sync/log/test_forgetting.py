"""What a rewritten log keeps: answers, counters and secrets."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.store.reading import load_board, records
from dotboard.sync.log.entries import Forget
from dotboard.sync.log.forgetting import rewritten
from tests.sync.room.test_checks import made


def forget(table, user=None):
    table.server.request(Forget(user))
    table.work(table.server)
    table.restart()


def test_a_resend_gets_its_old_answer_after_the_history_is_forgotten(table, ann):
    table.enter("vote")
    assert ann.forge("x:1", made("x", 1)) == "wrong_phase"
    table.enter("group")
    assert ann.forge("x:2", made("x", 2)) == "ack"

    forget(table), forget(table)

    assert [ann.forge(f"x:{n}", made("x", n)) for n in (1, 2, 3)] == ["wrong_phase", "ack", "ack"]
    assert ann.view().stickers.keys() == {"x:2", "x:3"}


def test_a_comment_on_a_withdrawn_sticker_is_forgotten_with_it(table, ann, bob):
    sticker = ann.writes("Too harsh")
    ann.makes("comment", on=sticker, text="Harsher still")
    ann.tries(ops.Delete(sticker))

    forget(table)
    table.enter("group")

    assert not bob.has_heard("Harsh")
    assert not ann.doc.entities


def test_an_erased_users_private_stickers_are_never_revealed(table, ann, bob):
    ann.writes("Still private")
    ann.cut()

    forget(table, "ann")
    table.enter("group")

    assert not bob.view().entities


def test_an_erased_users_actors_accept_nothing_more(table, ann, bob):
    assert ann.forge("x:1", made("x", 1)) == "ack"

    forget(table, "ann")

    assert [player.forge("x:2", made("x", 2)) for player in (ann, bob)] == ["forbidden"] * 2


def test_an_erased_wording_leaves_the_conflict(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    sticker = ann.writes("Slow")
    ann.do(ops.EditText(sticker, "Ann's")), bob.do(ops.EditText(sticker, "Bob's"))
    open_table.settle()

    forget(open_table, "ann")

    assert bob.view().stickers[sticker].variants == ("Bob's",)


def test_users_can_be_erased_one_after_another_and_around_a_forgetting(open_table):
    for user in ("ann", "bob", "cat", "dan"):
        open_table.seat(user).writes(f"{user}'s words")

    for user in ("ann", "bob", None, "cat"):
        forget(open_table, user)

    texts = [sticker.text for sticker in open_table.owner.view().stickers.values()]
    assert sorted(texts) == ["", "", "", "dan's words"]


def test_a_rewrite_that_a_crash_cut_short_is_still_owed(table):
    table.server.request(Forget(None))
    table.work(table.server)

    assert load_board(table.store, "b")[0].forgetting == Forget(None)


@pytest.mark.parametrize("is_vote", [False, True])
def test_a_late_ack_leaves_nothing_of_what_has_been_forgotten_since(open_table, is_vote):
    ann, olga = open_table.seat("ann"), open_table.owner
    sticker = olga.writes("Slow")
    ann.do(ops.Vote(sticker) if is_vote else ops.CreateAction("Cache"))
    ann.speak(), ann.cut()
    open_table.settle()
    for id in olga.view().entities:
        olga.tries(ops.Delete(id))
    forget(open_table)

    ann.connect()
    open_table.settle()

    assert (ann.view(), ann.votes_cast(), ann.rejections) == (olga.view(), 0, {})


def test_a_rewrite_that_stalled_brings_back_no_user_who_was_erased_since(table, ann):
    ann.writes("Ann's words")
    ann.cut()
    table.server.request(Forget(None))
    table.work(table.server)
    stalled = rewritten(list(records(table.store, "b")))
    table.restart()
    forget(table, "ann")

    assert not table.store.rewrite("b", stalled)


def test_a_counter_that_was_skipped_is_not_acknowledged_once_the_history_is_forgotten(table, ann):
    assert [ann.forge(f"x:{n}", made("x", n)) for n in (2, 4)] == ["ack", "ack"]

    forget(table), forget(table)

    answers = [ann.forge(f"x:{n}", made("x", n)) for n in (1, 2, 3, 4)]
    assert answers == ["stale_dot", "ack", "stale_dot", "ack"]


def unanswered(table, player):
    """What the player has done reaches the log, and the answers are lost."""
    player.speak()
    player.cut()
    table.work(table.server)


def test_what_named_an_erased_user_is_acknowledged_again_and_shows_blank(open_table):
    owner = open_table.owner
    open_table.seat("bob").cut()
    action = owner.do(ops.CreateAction("Fix it")).id
    owner.do(ops.Assign(action, "bob"))
    owner.command(commands.Grant(user="bob", role="viewer"))
    unanswered(open_table, owner)

    forget(open_table, "bob")
    owner.connect()
    open_table.settle()

    assert [message for message in owner.messages() if message["type"] == "refused"] == []
    assert owner.view().actions[action].assignee is None


def test_undo_brings_back_nothing_that_was_erased(open_table):
    ann, bob = open_table.seat("ann"), open_table.seat("bob")
    ann.tries(ops.EditText(bob.writes("Bob's words"), "Ann's words"))

    forget(open_table, "bob")

    assert ann.undo() is None


def test_reading_up_to_an_entry_stops_there_though_the_log_starts_later(table, ann):
    ann.writes("First")
    forget(table)
    start = table.server.head.seq
    ann.writes("Second")

    assert [record.seq for record in records(table.store, "b", until=start)] == [start]
