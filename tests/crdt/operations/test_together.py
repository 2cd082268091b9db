"""Several changes as one operation: `Together`, and a function of the user's own."""

import pytest

from dotboard.crdt import Clock, InvalidOperation, Replica, State, merge, ops
from dotboard.crdt.operation import read_operation
from tests.crdt.samples import ACTION, GROUP, OTHER, STICKER, VOTE, opened

PLACE = ("stop", "a")


def test_a_group_is_made_and_filled_under_one_dot():
    ann = opened()
    parts = [ops.CreateGroup("CI", PLACE), *(ops.SetGroup(id, ops.NEW) for id in (STICKER, OTHER))]

    change = ann.do(ops.Together(parts))

    assert [item.id for item in ann.view().groups[change.id].stickers] == [STICKER, OTHER]
    assert read_operation(change.delta).subjects == [change.id, STICKER, OTHER]
    assert ann.do(ops.Vote(STICKER)).id == "ann:8"


def test_the_last_write_to_a_field_wins_and_replaces_what_was_there_before_any():
    bob = Replica("bob", opened().state)

    bob.do(ops.Together([ops.EditText(STICKER, "zzz"), ops.Write(STICKER, {"text": "aaa"})]))

    assert bob.view().stickers[STICKER].variants == ("aaa",)


def test_later_parts_change_the_new_entity():
    ann = opened()
    parts = [ops.CreateSticker("x", PLACE), ops.Move(ops.NEW, ("go", "V")), ops.Delete(ops.NEW)]

    made = ann.do(ops.Together(parts)).id

    assert ann.view().trash[made].column == "go"


def fields(count, value=1):
    return {f"x.{number}": value for number in range(count)}


def test_an_operation_may_hold_500_writes():
    ann = opened()

    ann.do(ops.Write(STICKER, fields(500)))

    assert len(ann.view().stickers[STICKER].fields) == 500


def hand_over(state, params, clock):
    id, assignee = params
    assigned = ops.assign(state, ops.Assign(id, assignee), clock)
    return merge(assigned, ops.set_done(state, ops.SetDone(id, True), clock))


def test_a_function_of_ones_own_is_one_operation():
    ann, bob = opened(), Replica("bob", opened().state)

    change = ann.do(hand_over, (ACTION, "Bob"))
    bob.apply(change.delta)

    action = bob.view().actions[ACTION]
    assert (change.id, action.assignee, action.done) == ("ann:7", "Bob", True)


def as_a_bot(state, _, clock):
    return ops.delete(state, ops.Delete(STICKER), Clock("bot", 1, clock.lamport))


def with_a_later_stamp(state, _, clock):
    return ops.delete(state, ops.Delete(STICKER), clock._replace(lamport=99))


def writing(**values):
    def function(state, _, clock):
        stamp = clock.lamport, clock.actor, clock.counter
        return State({}, {name: {STICKER: (((*stamp, v),), ())} for name, v in values.items()})

    return function


REFUSED = {
    "one or more operations": ops.Together([]),
    "takes a list": ops.Together(ops.Delete(STICKER)),
    "function is not an operation": ops.Together([hand_over]),
    "the class Delete is not an operation": ops.Delete,
    "a vote cannot be part of Together": ops.Together([ops.Delete(GROUP), ops.Vote(STICKER)]),
    "it has an actor of its own": ops.Together([ops.Unvote(VOTE)]),
    "one entity at most": ops.Together([ops.CreateAction("a"), ops.CreateAction("b")]),
    "no group": ops.Together([ops.SetGroup(STICKER, ops.NEW), ops.CreateGroup("x", PLACE)]),
    "color must be": ops.Together([ops.Delete(GROUP), ops.SetColor(STICKER, "reddish")]),
    "500 writes at most, not 501": ops.Write(STICKER, fields(501)),
    "500 writes at most, not 502": ops.Together(
        [ops.Write(i, fields(251)) for i in (GROUP, OTHER)]
    ),
    "261,120 bytes at most": ops.Create("action", fields(70, "😀" * 1000)),
    "bytes at most": writing(**fields(300, "x" * 1000)),
    "must return a State, not NoneType": lambda state, _, clock: None,
    "not that of one operation": lambda state, _, clock: State(),
    "use ops.Vote": lambda state, _, clock: ops.vote(state, ops.Vote(STICKER), clock),
    "under the clock that it is given": as_a_bot,
    "must write under the clock": with_a_later_stamp,
    "sticker text must be a string": writing(text=1.5),
    "sticker has no field 'size'": writing(size=1),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_a_server_would_refuse_raises_and_changes_nothing(cause):
    ann = opened()

    with pytest.raises(InvalidOperation, match=cause):
        ann.do(REFUSED[cause])

    assert ann.state == opened().state
    assert ann.do(ops.Vote(STICKER)).id == "ann:7"


def test_only_a_function_takes_an_argument():
    with pytest.raises(InvalidOperation, match="pass `replacing` by name"):
        opened().do(ops.EditText(STICKER, "x"), ["Deploys are slow"])
