import copy
import logging

import pytest

from dotboard.crdt import ops
from dotboard.protocol import ProtocolError, commands
from dotboard.protocol.frames import encode_frames
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import load_board
from dotboard.sync.client import outbox
from dotboard.sync.client.events import Reply
from dotboard.sync.client.outbox import OutboxFull, OutboxUpdate
from dotboard.sync.log.entries import START
from dotboard.sync.log.snapshot import encode_snapshot
from tests.sync.table import Player, next_job


@pytest.fixture
def table(open_table):
    return open_table


def welcome(player):
    return [message for message in player.messages() if message["type"] == "welcome"][-1]


def snapshot(table):
    board_state = table.server.board
    table.store.save_snapshot("b", board_state.head, encode_snapshot(board_state))


def test_nothing_is_said_before_the_commit_or_after_a_failed_one(table, ann, bob):
    ann.do(ops.CreateAction("Cache the build"))
    ann.speak()

    assert next_job(table.server).records
    assert table.server.drain() == []
    table.server.fail()
    assert table.server.drain() == []

    table.settle()
    assert len(bob.view().actions) == 1


def test_a_commit_that_landed_but_raised_counts_once(table, ann):
    ann.do(ops.CreateAction("Cache the build"))
    ann.speak()
    table.store.append("b", *next_job(table.server))
    table.server.fail()
    table.settle()

    assert len(table.log) == 2
    assert not ann.outbox.pending()
    assert not ann.rejections


def test_after_a_lost_ack_another_process_answers_and_nothing_doubles(table):
    olga, other = table.owner, table.start_server()
    sticker = olga.writes("Deploys are slow")
    olga.command(commands.ResetVotes())
    olga.do(ops.Vote(sticker))
    olga.speak()
    table.work(table.server)
    length = len(table.log)

    olga.connect(other)
    table.settle()

    assert len(table.log) == length
    assert olga.view().stickers[sticker].votes == 1
    assert not olga.outbox.pending()


def test_a_restart_duplicates_nothing_and_sends_no_snapshot_to_the_up_to_date(table, ann):
    ann.writes("Deploys are slow")
    view = ann.view()
    table.restart()

    assert ann.view() == view
    assert not welcome(ann)["snapshot"]


def test_a_client_that_was_away_briefly_gets_only_what_it_missed(table, ann, bob):
    ann.writes("before")
    bob.cut()
    ann.writes("after")
    bob.heard.clear()
    bob.connect()
    table.settle()

    assert bob.view() == ann.view()
    assert not bob.has_heard("before")


def test_an_edit_older_than_the_last_snapshot_merges(table, ann, bob):
    sticker = ann.writes("Deploys are slow")
    bob.cut()
    bob.do(ops.EditText(sticker, "from long ago"))
    for n in range(5):
        ann.tries(ops.EditText(sticker, f"take {n}"))
    snapshot(table)
    table.restart()
    bob.metadata.resume = None
    bob.connect()
    table.settle()

    assert welcome(bob)["snapshot"]
    assert ann.view() == bob.view()
    assert ann.view().stickers[sticker].variants == ("take 4", "from long ago")


def test_an_operation_straight_after_the_hello_is_answered_after_the_welcome(table):
    ann = Player(table, "ann", "participant").connect()
    ann.do(ops.CreateAction("Cache the build"))
    table.settle()

    types = [message["type"] for message in ann.messages()]
    assert types.index("welcome") < types.index("cursor") < types.index("ack")
    assert len(ann.view().actions) == 1


def test_after_a_restored_backup_the_client_is_told_and_keeps_its_outbox(table, ann):
    kept = ann.writes("in the backup")
    backup = copy.deepcopy(table.store._logs)
    lost = ann.writes("after the backup")
    ann.cut()
    ann.do(ops.EditText(lost, "names what is lost"))
    ann.do(ops.EditText(kept, "still good"))
    table.store._logs = backup
    table.restart()
    table.owner.writes("a new history")
    ann.connect()
    table.settle()

    [before] = ann.events("history_lost")
    assert lost in before.stickers
    assert ann.view().stickers[lost].text == "names what is lost"
    assert ann.view() == table.owner.view()
    assert ann.view().stickers[kept].text == "still good"


def test_a_room_whose_log_was_replaced_under_it_ends(table, ann):
    backup = copy.deepcopy(table.store._logs)
    ann.writes("after the backup")
    table.store._logs = backup
    table.settle()

    assert table.server.ended
    assert ann.closing["retry"]


def test_a_snapshot_with_a_flipped_bit_is_passed_over_and_logged(table, ann, caplog):
    ann.writes("Deploys are slow")
    good = encode_snapshot(table.server.board)
    for at in range(0, len(good), 7):
        bad = good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :]
        table.store.save_snapshot("b", table.server.board.head, bad)
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            board_state, snapshot_seq = load_board(table.store, "b")

        assert (board_state.doc.state, snapshot_seq) == (table.server.board.doc.state, 0)
        assert "opening from the log" in caplog.text


def test_a_damaged_log_is_named_and_not_served(table, ann):
    ann.writes("Deploys are slow")
    records = table.store._logs["b"].records
    records[1] = records[1]._replace(body=records[1].body.replace(b"slow", b"fast"))

    with pytest.raises(ProtocolError, match="entry 2"):
        load_board(table.store, "b")


def test_an_operation_is_not_sent_before_it_is_saved(table):
    ann = Player(table, "ann", "participant", OutboxUpdate.empty()).connect()
    id = ann.do(ops.CreateAction("Cache the build")).id
    change = ann.unsaved()
    assert id in change.operations
    assert ann.speak() == []

    ann.saved(change)
    assert ann.speak()


def test_another_users_outbox_is_not_taken_for_ones_own(table, ann):
    ann.cut()
    ann.do(ops.CreateAction("Ann's"))
    ann.who = ann.who._replace(user="bob")
    ann.connect()
    table.settle()

    assert ann.closing["reason"] == "wrong_user"
    assert len(table.log) == 1


def test_a_full_outbox_raises_and_changes_nothing(monkeypatch, ann):
    monkeypatch.setattr(outbox, "MAX_OUTBOX", 2)
    ann.do(ops.CreateAction("one"))
    ann.do(ops.CreateAction("two"))
    view = ann.view()

    for act in (lambda: ann.do(ops.CreateAction("three")), ann.undo):
        with pytest.raises(OutboxFull, match="2 await"):
            act()
    assert ann.view() == view


def test_a_large_snapshot_comes_in_frames_that_any_client_takes(table, ann):
    for _ in range(40):
        ann.do(ops.CreateSticker("ы" * 20_000, ann.place("stop")))
    table.settle()
    bob = table.seat("bob")

    assert bob.view() == ann.view()
    assert max(map(len, bob.heard + ann.heard)) <= 256 * 1024


def test_an_answer_that_a_lost_connection_cut_short_is_not_doubled_by_the_next(ann):
    key = ann.ask("history", entity=ann.writes("Deploys are slow"))
    first, second = ({"type": "item", "id": key, "item": {"seq": seq}} for seq in (2, 3))
    ann.hear(encode_frames([first])[0])

    ann.connect()
    ann.hear(encode_frames([first, second, {"type": "done", "id": key}])[0])

    assert ann.news[-1] == Reply(key, [{"seq": 2}, {"seq": 3}], None)


@pytest.mark.parametrize("rewrites", [["eve"], [None], ["eve", None, "cy"]])
@pytest.mark.parametrize("restored", [False, True])
def test_a_restore_is_noticed_although_the_log_has_been_rewritten_since(
    open_table, rewrites, restored
):
    table, ann = open_table, open_table.seat("ann")
    table.seat("eve").writes("Hello")
    backup = MemoryStore()
    backup.append("b", START, table.log)
    sticker = ann.writes("Mine")
    ann.cut()
    if restored:
        table.store = backup
        table.restart()
    table.seat("cy").writes("Later")
    for user in rewrites:
        table.forget(user)

    ann.connect()
    table.settle()

    assert len(ann.events("history_lost")) == restored
    assert table.owner.view().stickers[sticker].text == "Mine"
