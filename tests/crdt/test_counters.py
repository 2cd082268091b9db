"""The counter and the lamport that a replica gives its next operation."""

from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, Replica, State, merge, ops
from dotboard.crdt.performing import perform
from dotboard.crdt.state import last_counter
from tests.crdt.samples import OPENING, SAMPLES
from tests.properties import arbitrary


def test_a_replica_sets_its_clock_as_if_it_had_read_its_own_delta():
    ann, state = Replica("ann"), State()
    for counter, params in enumerate([*OPENING, *SAMPLES, *SAMPLES], 1):
        registers = [held for by_id in state.fields.values() for held in by_id.values()]
        lamport = max((entry[0] for entries, _ in registers for entry in entries), default=0)
        clock = Clock("ann", counter, lamport + 1)

        change = ann.do(params)

        assert change == (clock.dot, perform(state, params, clock))
        state = merge(state, change.delta)


@given(arbitrary.states, arbitrary.deltas, st.sampled_from(arbitrary.ACTORS))
def test_a_resumed_replica_that_counts_late_goes_on_past_every_dot_of_its_own(state, delta, actor):
    replica = Replica(actor, state)
    replica.apply(delta)

    made = replica.do(ops.CreateAction("Next"))

    assert made.id == f"{actor}:{last_counter(merge(state, delta), actor, 0) + 1}"
