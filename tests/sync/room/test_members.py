"""The list of a board's members."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.protocol.answers import Member
from dotboard.sync.log.entries import Forget
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot
from dotboard.sync.policy.audience import HOST
from dotboard.sync.room.members import members_of


def test_signing_in_makes_a_member_and_writing_or_voting_does_not(table, ann, bob):
    ann.orders(commands.SignIn())
    ann.cut()
    id = bob.writes("Deploys are slow")
    table.enter("vote")
    bob.tries(ops.Vote(id))
    table.owner.orders(commands.Grant(user="ann", role=None))

    board_state = decode_snapshot(encode_snapshot(table.server.board))
    assert members_of(board_state, HOST) == [
        Member("ann", "Ann", None, shut_out=True, invited_as=None)
    ]
    table.owner.orders(commands.Configure(show_authors=True))
    assert [member.name for member in members_of(table.server.board, HOST)] == ["Ann"]
    table.enter("group")
    bob.writes("Signed")
    assert [member.name for member in members_of(table.server.board, HOST)] == ["Ann", "Bob"]


def test_the_members_do_not_give_an_author_away_before_the_reveal(table, ann):
    table.owner.orders(commands.Configure(show_authors=True))
    table.seat("fay", "facilitator").makes("action", text="Cache the build")

    assert members_of(table.server.board, HOST) == []
    table.enter("group")
    assert [member.name for member in members_of(table.server.board, HOST)] == ["Fay"]


def test_only_the_owner_may_ask_for_the_members(table):
    [answer] = table.seat("fay", "facilitator").say({"type": "members", "id": 1})

    assert answer["reason"] == "forbidden"


def test_a_viewer_signs_in_once(table):
    vic = table.seat("vic", "viewer")

    assert [vic.orders(commands.SignIn()) for _ in range(2)] == ["ack", "forbidden"]


def test_viewers_leave_half_of_the_members_places_to_those_who_write(table, monkeypatch):
    monkeypatch.setattr("dotboard.sync.room.members.MAX_MEMBERS", 4)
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
