import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.protocol.limits import MAX_UNVOTES
from dotboard.sync.log.snapshot import encode_snapshot
from dotboard.sync.room.thresholds import Thresholds
from tests.sync.table import Table, next_job


@pytest.fixture
def table(open_table):
    return open_table


@pytest.fixture
def sticker(ann, bob):
    return ann.writes("Deploys are slow")


def vote(player, target, times=1):
    votes = [player.do(ops.Vote(target)).id for _ in range(times)]
    player.table.settle()
    return votes


def test_taking_back_anothers_vote_never_frees_one(ann, bob, sticker):
    vote(ann, sticker, 3)
    [his] = vote(bob, sticker)

    assert [ann.tries(ops.Unvote(his)) for _ in range(3)] == ["not_own_vote"] * 3
    assert his in ann.view().votes
    assert ann.tries(ops.Vote(sticker)) == "vote_limit"


def test_taking_one_vote_back_twice_frees_one(ann, sticker):
    first, *_ = vote(ann, sticker, 3)

    assert [ann.tries(ops.Unvote(first)) for _ in range(2)] == ["ack", "ack"]
    assert [ann.tries(ops.Vote(sticker)) for _ in range(2)] == ["ack", "vote_limit"]


def test_a_vote_on_a_deleted_sticker_still_counts_and_can_be_taken_back(ann, bob, sticker):
    first, *_ = vote(ann, sticker, 3)
    group = bob.do(ops.CreateGroup("Speed", bob.place("stop"))).id
    bob.do(ops.SetGroup(sticker, group))
    bob.tries(ops.Delete(sticker))

    assert first in ann.mine()
    assert ann.tries(ops.Vote(group)) == "vote_limit"
    assert ann.tries(ops.Unvote(first)) == "ack"
    assert ann.tries(ops.Vote(group)) == "ack"
    bob.tries(ops.Restore(sticker))
    assert ann.view().groups[group].votes == ann.votes_cast() == 3


def test_a_refusal_does_not_hold_up_what_was_queued_behind_it(table, ann, sticker):
    *_, fourth = [ann.do(ops.Vote(sticker)).id for _ in range(4)]
    ann.do(ops.EditText(sticker, "Deploys take an hour"))
    table.settle()

    assert {id: r.reason for id, r in ann.rejections.items()} == {fourth: "vote_limit"}
    assert ann.view() == table.owner.view()
    assert ann.view().stickers[sticker][1:3] == ("Deploys take an hour", ("Deploys take an hour",))


def test_a_refused_vote_stays_refused_when_a_late_copy_would_fit(table, ann, sticker):
    vote(ann, sticker, 3)
    late = ann.do(ops.Vote(sticker))
    table.settle()
    table.owner.orders(commands.ResetVotes())
    table.restart()

    assert ann.forge(late.id, late.delta) == "vote_limit"
    assert not ann.view().votes


def test_undo_casts_no_vote_that_was_taken_back_before_a_reset(table, ann, sticker):
    ann.do(ops.Unvote(ann.do(ops.Vote(sticker)).id))
    table.settle()
    assert ann.next_undo().params == ops.Vote(sticker)

    table.owner.orders(commands.ResetVotes())
    table.settle()

    assert ann.next_undo().params != ops.Vote(sticker)


def test_the_limit_is_the_users_whatever_the_device_or_the_process(table, ann, sticker):
    phone = table.seat("ann", server=table.start_server())
    for device in (ann, phone):
        device.do(ops.Vote(sticker))
        device.do(ops.Vote(sticker))
        device.speak()
    jobs = [next_job(server) for server in table.servers]  # both decide before either commits
    for server, job in zip(table.servers, jobs, strict=True):
        server.finish(table.store.append("b", *job))
    table.settle()

    assert ann.view().stickers[sticker].votes == 3
    assert [r.reason for r in phone.rejections.values()] == ["vote_limit"]


def test_resetting_votes_gives_everybody_theirs_back(table, ann, bob, sticker):
    vote(ann, sticker, 3)
    vote(bob, sticker)
    table.owner.orders(commands.ResetVotes())

    assert not bob.view().votes
    assert [ann.tries(ops.Vote(sticker)) for _ in range(4)] == ["ack"] * 3 + ["vote_limit"]


@pytest.mark.parametrize("successor", ["itself", "its log", "its snapshot", "another process"])
def test_a_large_reset_is_finished_before_any_later_vote(successor):
    table = Table(mode="open", thresholds=Thresholds(unvotes_at_once=2))
    ann, bob = table.seat("ann"), table.seat("bob")
    sticker = ann.writes("Deploys are slow")
    other, server = table.start_server(), table.server
    vote(ann, sticker, 3)
    vote(bob, sticker, 2)
    dot = table.owner.command(commands.ResetVotes())
    table.owner.speak()
    server.finish(table.store.append("b", *next_job(server)))
    assert len(server.board.doc.votes) == 3
    table.deliver(server)
    assert table.owner.messages()[-1]["type"] != "ack"
    late = ann.do(ops.Vote(sticker))

    if successor == "its snapshot":
        table.store.save_snapshot("b", server.head, encode_snapshot(server.board))
    if successor == "another process":
        ann.connect(other)
        ann.speak()
        table.work(other)
    elif successor != "itself":
        table.restart()
    table.settle()

    assert list(bob.view().votes) == [late.id]
    assert {"type": "ack", "dot": dot} in table.owner.messages()


def test_a_sticker_put_in_a_group_that_is_being_deleted_shows_and_takes_votes(ann, bob, sticker):
    group = ann.do(ops.CreateGroup("Speed", ann.place("start"))).id
    ann.table.settle()
    ann.do(ops.Delete(group))

    assert bob.tries(ops.SetGroup(sticker, group)) == "ack"
    assert bob.tries(ops.Vote(sticker)) == "ack"
    assert [(item.id, item.votes) for item in ann.view().columns["stop"]] == [(sticker, 1)]


def test_a_vote_is_taken_back_only_so_many_times(open_table):
    ann = open_table.seat("ann")
    vote = {"type": "op", "dot": "v:1", "delta": [{}, {}, {"v:1": ann.writes("Slow reviews")}, {}]}
    dots = [f"v:{n}" for n in range(2, MAX_UNVOTES + 4)]

    ann.say(vote, *({"type": "op", "dot": d, "delta": [{}, {}, {}, {"v:1": [d]}]} for d in dots))

    assert len(open_table.server.board.doc.unvotes("v:1")) == MAX_UNVOTES
    assert open_table.server.decided["too_large"] == 2
