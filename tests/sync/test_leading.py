"""The paused timer, the current entity, removing a column, and the list of members."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.protocol.answers import Member
from dotboard.protocol.packing import unpack
from dotboard.schema import AtMost, Field, Kind, Place, Schema
from dotboard.sync.log.entries import Forget
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot
from dotboard.sync.room.members import members_of
from tests.sync.table import Table

WITHOUT_STOP = commands.Configure(columns=["start", "continue"])


def test_a_paused_timer_keeps_what_was_left_until_it_is_started_again(table, ann):
    table.owner.orders(commands.StartTimer(seconds=90))
    table.now_ms += 30_000

    table.owner.orders(commands.PauseTimer())
    table.now_ms += 30_000
    table.owner.orders(commands.PauseTimer())
    table.restart()

    assert (ann.standing.timer_ends_ms, ann.standing.timer_paused_ms) == (None, 60_000)
    table.owner.orders(commands.StartTimer(seconds=60))
    assert ann.standing.timer_paused_ms is None
    assert ann.events("timer") == [91_000, None, 121_000]


@pytest.mark.parametrize(("seconds", "ends_ms"), [(10, None), (11, 12_000)])
def test_a_change_of_phase_stops_only_a_timer_that_has_run_out(table, ann, seconds, ends_ms):
    table.owner.orders(commands.StartTimer(seconds=seconds))
    table.now_ms += 10_000

    table.enter("group")

    assert (ann.standing.phase, ann.standing.timer_ends_ms) == ("group", ends_ms)


def test_the_current_entity_is_one_that_all_can_see_and_is_kept(table, ann):
    secret = table.owner.writes("Deploys are slow")
    for id in (secret, "nobody:1"):
        assert table.owner.orders(commands.SetCurrent(entity=id)) == "unknown_target"
    table.enter("discuss")

    assert table.owner.orders(commands.SetCurrent(entity=secret)) == "ack"

    table.restart()
    assert ann.events("current") == [secret] == [table.seat("cat").standing.current]
    assert decode_snapshot(encode_snapshot(table.server.board)).current == secret


@pytest.mark.parametrize(
    "command", [commands.PauseTimer(), commands.SetCurrent(entity=None), commands.SignIn()]
)
def test_release_0_1_is_told_that_it_cannot_read_a_newer_command(table, command):
    table.owner.orders(command)

    assert unpack(table.log[-1].body)[0] == 2


def test_a_column_can_be_removed_once_it_is_empty(open_table):
    id = open_table.owner.writes("Deploys are slow", "stop")
    assert open_table.owner.orders(WITHOUT_STOP) == "invalid_shape"
    open_table.owner.tries(ops.Delete(id))

    assert open_table.owner.orders(WITHOUT_STOP) == "ack"

    assert list(open_table.owner.view().columns) == ["start", "continue"]


def test_removing_a_column_neither_tells_of_a_hidden_sticker_nor_loses_it(table, ann, bob):
    id = ann.writes("Deploys are slow", "stop")

    assert table.owner.orders(WITHOUT_STOP) == "ack"

    table.enter("group")
    assert [sticker.id for sticker in bob.view().columns["stop"]] == [id]
    assert bob.tries(ops.Move(id, bob.place("start"))) == "ack"


def test_a_column_that_a_limit_names_stays():
    kinds = {"card": Kind({"place": Field(Place())})}
    table = Table(schema=Schema("few", kinds, limits=[AtMost(1, "card", column="stop")]))

    assert table.owner.orders(WITHOUT_STOP) == "invalid_shape"


def test_signing_in_makes_a_member_and_writing_or_voting_does_not(table, ann, bob):
    ann.orders(commands.SignIn())
    ann.cut()
    id = bob.writes("Deploys are slow")
    table.enter("vote")
    bob.tries(ops.Vote(id))
    table.owner.orders(commands.Grant(user="ann", role=None))

    board_state = decode_snapshot(encode_snapshot(table.server.board))
    assert members_of(board_state) == [Member("ann", "Ann", None, shut_out=True)]
    table.owner.orders(commands.Configure(show_authors=True))
    assert [member.name for member in members_of(table.server.board)] == ["Ann", "Bob"]


def test_the_members_do_not_give_an_author_away_before_the_reveal(table, ann):
    table.owner.orders(commands.Configure(show_authors=True))
    table.seat("fay", "facilitator").makes("action", text="Cache the build")

    assert members_of(table.server.board) == []
    table.enter("group")
    assert [member.name for member in members_of(table.server.board)] == ["Fay"]


def test_only_the_owner_may_ask_for_the_members(table):
    [answer] = table.seat("fay", "facilitator").say({"type": "members", "id": 1})

    assert answer["reason"] == "forbidden"


def test_a_viewer_signs_in_once(table):
    vic = table.seat("vic", "viewer")

    assert [vic.orders(commands.SignIn()) for _ in range(2)] == ["ack", "forbidden"]


def test_viewers_leave_half_of_the_members_places_to_those_who_write(table, monkeypatch):
    monkeypatch.setattr("dotboard.sync.policy.members.MAX_MEMBERS", 4)
    roles = ["viewer"] * 3 + ["participant"] * 3

    answers = [table.seat(f"u{n}", role).orders(commands.SignIn()) for n, role in enumerate(roles)]

    assert answers == ["ack", "ack", "too_large", "ack", "ack", "too_large"]


@pytest.mark.parametrize("forgotten", [[], [None]], ids=["in the log", "in a snapshot"])
def test_an_erased_user_is_no_member(table, ann, bob, forgotten):
    for player in (ann, bob):
        player.orders(commands.SignIn())

    for user in (*forgotten, "ann"):
        table.server.request(Forget(user))
        table.work(table.server)
        table.restart()

    assert table.server.board.members == {"bob": "Bob"}
