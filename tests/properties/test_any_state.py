"""The laws, and each fast path against its plain one, on states that need not be honest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, State, compact, materialize, merge, register
from dotboard.crdt.doc import Doc
from dotboard.crdt.state import ids_in, join_tombstones, only, union_by_dot
from dotboard.testing.laws import check_compaction, check_semilattice
from tests.properties import arbitrary
from tests.properties.budget import budget


def exactly(value):
    """A form in which True is not 1."""
    return repr(sorted(value.items()) if isinstance(value, dict) else value)


@pytest.mark.parametrize(
    ("join", "bottom", "values"),
    [
        (union_by_dot, {}, st.dictionaries(arbitrary.dots, arbitrary.entities)),
        (union_by_dot, {}, st.dictionaries(arbitrary.dots, arbitrary.dots)),
        (register.join, register.EMPTY, arbitrary.registers("x.n")),
        (join_tombstones, {}, st.dictionaries(arbitrary.dots, arbitrary.unvotes)),
    ],
    ids=["entities", "votes", "register", "tombstones"],
)
@given(data=st.data())
def test_each_primitive_is_a_semilattice(join, bottom, values, data):
    x, y, z = data.draw(st.tuples(values, values, values))

    assert exactly(join(x, y)) == exactly(join(y, x))
    assert exactly(join(join(x, y), z)) == exactly(join(x, join(y, z)))
    assert exactly(join(x, x)) == exactly(join(x, bottom)) == exactly(x)


@given(arbitrary.states, arbitrary.states, arbitrary.states)
def test_merge_is_a_semilattice_and_compaction_never_shows(x, y, z):
    check_semilattice(x, y, z)
    check_compaction(x, y)


@budget(300)
@given(arbitrary.registers("x.n").map(register.compact), arbitrary.registers("x.n"))
def test_absorbing_is_joining_and_compacting(held, delta):
    absorbed = register.absorb(held, delta)

    assert exactly(absorbed) == exactly(register.compact(register.join(held, delta)))
    assert (absorbed is held) == (exactly(absorbed) == exactly(held))


@given(arbitrary.states, st.lists(st.tuples(arbitrary.deltas, st.booleans()), min_size=4))
def test_a_replica_keeps_up_with_merge_compact_and_materialize(state, arrivals):
    replica = Replica("reader", state)
    assert repr(replica.view()) == repr(materialize(state))

    for delta, looks in arrivals:
        before, state = compact(state), compact(merge(state, delta))

        assert replica.apply(delta) == changed_between(before, state)
        assert replica.state == state
        if looks:
            assert repr(replica.view()) == repr(materialize(state))


def changed_between(before, after):
    def data(state, id):
        return only(state, [id])._replace(votes={}, tombstones={})

    recast = before.votes.items() ^ after.votes.items()
    rewritten = {id for id in ids_in(after) if data(before, id) != data(after, id)}
    return rewritten | {target for _, target in recast}


@given(arbitrary.states, arbitrary.states)
def test_reverting_what_a_delta_names_leaves_the_base(base, delta):
    doc = Doc(base)
    doc.join(delta)

    doc.revert(ids_in(delta), Doc(base))

    assert doc.value() == compact(base)


@given(arbitrary.states, st.sets(arbitrary.dots))
def test_a_state_splits_by_id_into_parts_that_share_nothing(state, ids):
    part, rest = only(state, ids), only(state, ids_in(state) - ids)

    assert merge(part, rest) == state
    assert ids_in(part) == ids & ids_in(state)
    assert (part == State()) == (not ids_in(part))
