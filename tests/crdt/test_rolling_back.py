"""An engine returns to its checkpoint exactly, with its view."""

from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, compact, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.schema import RETRO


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
    doc = Doc(schema=RETRO)
    for delta in deltas[:start]:
        doc.join(delta)
    before, lamport = doc.value(), doc.lamport

    doc.checkpoint()
    for delta in deltas[start : start + count]:
        doc.join(delta)
        doc.view()
    doc.roll_back()

    assert (doc.state, doc.lamport, doc.view()) == (before, lamport, materialize(before))


def test_what_is_kept_stays():
    first, second, *_ = story()
    doc = Doc(first, RETRO)

    doc.checkpoint()
    doc.join(second)
    doc.keep()

    assert doc.state == compact(merge(first, second))
