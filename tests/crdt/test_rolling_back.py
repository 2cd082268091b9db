"""An engine returns to its checkpoint exactly, with its view."""

from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, compact, materialize, merge, ops
from dotboard.crdt.engine import Engine


def story():
    ann, bob = Replica("ann"), Replica("bob")
    sticker = ann.do(ops.CreateSticker("Slow builds", ("stop", "V")))
    bob.apply(sticker.delta)
    group, vote = ann.do(ops.CreateGroup("CI", ("start", "V"))), bob.do(ops.Vote(sticker.id))
    rest = [
        ann.do(ops.SetGroup(sticker.id, group.id)),
        ann.do(ops.EditText(sticker.id, "Slow tests")),
        bob.do(ops.EditText(sticker.id, "Slow reviews")),
        bob.do(ops.Unvote(vote.id)),
        ann.do(ops.Delete(group.id)),
    ]
    return [change.delta for change in [sticker, group, vote, *rest]]


@given(st.permutations(story()), st.integers(0, 8), st.integers(0, 8))
def test_what_was_joined_since_the_checkpoint_leaves_no_trace(deltas, start, count):
    engine = Engine()
    for delta in deltas[:start]:
        engine.join(delta)
    before, lamport = engine.value(), engine.lamport

    engine.checkpoint()
    for delta in deltas[start : start + count]:
        engine.join(delta)
        engine.view()
    engine.roll_back()

    assert (engine.state, engine.lamport, engine.view()) == (before, lamport, materialize(before))


def test_what_is_kept_stays():
    first, second, *_ = story()
    engine = Engine(first)

    engine.checkpoint()
    engine.join(second)
    engine.keep()

    assert engine.state == compact(merge(first, second))
