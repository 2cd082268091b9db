"""The five laws of contributions, for any entries, with a plain reading as the oracle."""

from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import State, compact, contributions, merge
from dotboard.crdt.contributions import CONTRIBUTIONS, NO_CONTRIBUTIONS, contributions_of
from dotboard.crdt.doc import Doc
from dotboard.protocol import decode_state, encode_state

DOTS = [(actor, counter) for actor in "ab" for counter in (1, 2, 3)]
adds = st.sampled_from([f"{actor}:{counter}/{at}" for actor, counter in DOTS for at in (0, 1)])
changes = st.tuples(
    st.booleans(), st.sampled_from(["x", "y", (1, 2), None]), st.lists(adds, max_size=3).map(tuple)
)
values = st.integers(-2, 2) | st.lists(changes, max_size=2).map(tuple)


@st.composite
def histories(draw):
    """One entry for each of some dots, and a delivery that repeats and reorders them."""
    dots = draw(st.lists(st.sampled_from(DOTS), min_size=1, unique=True))
    entries = [(draw(st.integers(1, 3)), *dot, draw(values)) for dot in dots]
    again = draw(st.lists(st.sampled_from(entries), max_size=3))
    return entries, draw(st.permutations(entries + again))


def delta_of(entry):
    return State(fields={"+f": {"e:1": ((entry,), ())}})


def merged(entries):
    return reduce(merge, map(delta_of, entries))


@given(histories())
def test_the_join_is_commutative_associative_and_idempotent(history):
    entries, delivery = history

    from_the_right = reduce(lambda state, entry: merge(delta_of(entry), state), delivery, State())

    assert from_the_right == merged(entries)


@given(histories(), st.integers(0, 8))
def test_docs_converge_whatever_was_compacted_on_the_way(history, cut):
    entries, delivery = history
    doc, other = Doc(), Doc(reduce(merge, map(delta_of, delivery[cut:]), State()))
    for entry in delivery[:cut]:
        doc.join(delta_of(entry))

    doc.join(other.value())

    assert doc.value() == doc.state == compact(merged(entries))
    assert doc.lamport == max(entry[0] for entry in entries)
    assert doc.join(merged(delivery)) == set()


@given(histories())
def test_no_increment_is_lost_and_no_add_but_to_a_removal(history):
    entries, delivery = history
    contributions = reduce(lambda held, entry: held.absorb([entry]), delivery, NO_CONTRIBUTIONS)

    rows = [(e, at, *c) for e in entries if type(e[3]) is tuple for at, c in enumerate(e[3])]
    standing = {
        id: item
        for (lamport, actor, counter, _), at, is_add, item, _ in rows
        for id in [f"{actor}:{counter}/{at}"]
        if is_add and item is not None
        if not any(id in removes and by[0] >= lamport for by, _, _, _, removes in rows)
    }
    assert contributions.standing == standing
    assert contributions.total == sum(entry[3] for entry in entries if type(entry[3]) is int)


@given(histories())
def test_contributions_come_back_from_their_bytes(history):
    state = merged(history[0])

    assert decode_state(encode_state(state)) == state
    assert decode_state(encode_state(Doc(state).state)) == compact(state)


def test_many_contributions_are_stored_as_columns_and_come_back():
    entries = tuple((n, "a", n, 1) for n in range(1_000, 0, -1))
    state = State(fields={"+f": {"e:1": (entries, ())}})

    data = encode_state(state)

    assert len(data) < 8 * len(entries)
    assert contributions_of(decode_state(data).fields["+f"]["e:1"]).total == 1_000


def test_of_two_payloads_under_one_dot_the_greater_counts():
    one, other = (1, "a", 1, 5), (1, "a", 1, 7)

    assert NO_CONTRIBUTIONS.absorb([one]).absorb([other]).total == 7
    assert NO_CONTRIBUTIONS.absorb([other]).absorb([one]).total == 7


def test_an_actor_whose_items_are_all_removed_has_no_work_that_shows():
    held = ((2, "b", 1, ((False, "x", ("a:1/0",)),)), (1, "a", 1, ((True, "x", ()),))), ()

    assert CONTRIBUTIONS.writers(held) == {"b"}
    assert contributions_of(held) == CONTRIBUTIONS.compact(held)
    assert contributions_of(held)[0][1] == (1, "a", 1, ((False, None, ()),))


def test_a_large_removal_does_not_sort_all_earlier_ones_again(monkeypatch):
    def removal(counter, count):
        return 1, "a", counter, ((False, None, tuple(f"b:{counter}/{n}" for n in range(count))),)

    held = NO_CONTRIBUTIONS.absorb([removal(1, 5_000)])
    monkeypatch.delattr(contributions, "SortedMap")

    assert len(held.absorb([removal(2, 100)]).entries) == 2
