"""Two replicas catch up with each other through a summary and a diff."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.client import new_actor
from dotboard.crdt import InvalidOperation, Replica, State, ops
from dotboard.protocol import encode_state
from tests.crdt.test_doc import story


def having(deltas):
    replica = Replica("cat")
    for delta in deltas:
        replica.apply(delta)
    return replica


@given(st.lists(st.sampled_from(story())), st.lists(st.sampled_from(story())))
def test_a_diff_holds_all_that_is_lacking_whatever_the_gaps(ours, theirs):
    ann, bob = having(ours), having(theirs)

    ann.apply(bob.diff(ann.summary()))

    assert ann.state == having(ours + theirs).state


@given(st.permutations(story()))
def test_replicas_that_know_the_same_have_nothing_to_send(deltas):
    assert having(deltas).diff(having(story()).summary()) == State()


def test_one_missed_operation_among_ten_thousand_stickers_takes_a_few_kilobytes():
    ann = Replica(new_actor())
    for n in range(10_000):
        made = ann.do(ops.CreateSticker(f"Note {n} is about the deploys", ("stop", f"{n}V")))
    bob = Replica(new_actor(), ann.state)
    ann.do(ops.EditText(made.id, "The one that Bob missed"))

    diff = ann.diff(summary := bob.summary())

    assert bob.apply(diff) == {made.id}
    assert len(summary) + max(len(encode_state(diff)), len(json.dumps(diff))) < 10_000


@pytest.mark.parametrize(
    ("summary", "cause"),
    [
        ("text", "not what"),
        (b"dB\x01", "not what"),
        (b"dS", "cut short"),
        (b"dS\x01" + bytes(17), "cut short"),
        (b"dS\x02" + bytes(16), "version 2"),
    ],
)
def test_a_bad_summary_gets_an_error_that_names_the_cause(summary, cause):
    with pytest.raises(InvalidOperation, match=cause):
        Replica("ann").diff(summary)
