import pickle
from contextlib import suppress

import pytest

from dotboard.crdt import Clock, InvalidOperation, Replica, State, compact, merge, ops
from dotboard.protocol import encode_state
from tests.crdt.samples import GROUP, OTHER, SAMPLES, STICKER, VOTE, opened

LAST = 2**53 - 1


def action_by(actor, counter, lamport):
    return ops.create_action(State(), ops.CreateAction("x"), Clock(actor, counter, lamport))


def written(lamport, value):
    return State({}, {"x.n": {"a:1": (((lamport, "a", 2, value),), ())}})


def next_stamp(replica):
    id = replica.do(ops.CreateAction("x")).id
    return replica.view().actions[id].created


@pytest.mark.parametrize("actor", ["", "a" * 33, "ann:1", "añn", "ann\n", None, 7])
def test_an_actor_is_a_short_ascii_name(actor):
    with pytest.raises(InvalidOperation, match="an actor must match"):
        Replica(actor)


@pytest.mark.parametrize("number", [0, -1, LAST + 1, True, 1.0, "1"])
def test_a_clock_takes_only_safe_positive_integers(number):
    for numbers in ((number, 1), (1, number)):
        with pytest.raises(InvalidOperation, match="integers from 1 to 2"):
            Clock("ann", *numbers)


def test_a_clock_spells_its_dot():
    assert Clock("A-z_9", LAST, 1).dot == "A-z_9:9007199254740991"


def test_bytes_in_place_of_a_state_are_refused(ann):
    data = encode_state(opened().state)

    with pytest.raises(InvalidOperation, match="must be a State, not bytes"):
        ann.apply(data)
    with pytest.raises(InvalidOperation, match="must be a State, not bytes"):
        Replica("ann", data)


@pytest.mark.parametrize("params", SAMPLES, ids=lambda params: type(params).__name__)
def test_a_resumed_replica_goes_on_after_its_last_operation(params):
    ann = opened()
    ann.do(params)

    resumed = Replica("ann", ann.state)

    assert resumed.actor == "ann"
    assert resumed.view() == ann.view()
    assert resumed.do(ops.CreateAction("x")) == ann.do(ops.CreateAction("x"))


@pytest.mark.parametrize(
    "trace",
    [
        State({"ann:9": ("sticker", 1)}),
        State({}, {"text": {"bob:1": (((1, "ann", 9, "x"),), ())}}),
        State({}, {"text": {"bob:1": (((1, "bob", 20, "x"),), (("ann", 9), ("cy", 30)))}}),
        State(votes={"ann:9": "bob:1", "ann:3": "bob:1", "anna:20": "bob:1"}),
        State(tombstones={"ann:9": ("bob:20",)}),
        State(tombstones={"bob:20": ("ann:9",)}),
    ],
    ids=["entity", "entry", "covered", "vote", "vote taken back", "unvote"],
)
def test_a_dot_is_not_used_again_whatever_trace_is_left_of_it(ann, trace):
    ann.apply(trace)

    for replica in (ann, Replica("ann", trace)):
        assert replica.do(ops.CreateAction("x")).id == "ann:10"


def test_a_stamp_is_past_all_that_was_seen(ann):
    ann.apply(action_by("bob", 1, 40))
    ann.apply(action_by("cy", 1, 7))
    assert next_stamp(ann) == (41, "ann")

    ann.apply(State({"bob:2": ("group", 50)}))
    assert next_stamp(ann) == (51, "ann")


def test_voting_does_not_advance_the_lamport(ann, sticker):
    ann.do(ops.Unvote(ann.do(ops.Vote(sticker)).id))

    assert next_stamp(ann) == (2, "ann")


def test_an_edit_still_replaces_one_whose_lamport_is_the_last(ann):
    ann.apply(action_by("zed", 1, LAST))

    ann.do(ops.EditText("zed:1", "mine"))

    assert ann.view().actions["zed:1"].variants == ("mine",)
    assert [next_stamp(ann), next_stamp(ann)] == [(LAST, "ann")] * 2


def test_an_actor_that_has_used_its_last_counter_is_told():
    ann = Replica("ann", action_by("ann", LAST - 1, 1))
    assert ann.do(ops.CreateAction("x")).id == f"ann:{LAST}"

    with pytest.raises(InvalidOperation, match="last counter"):
        ann.do(ops.CreateAction("x"))


def test_apply_says_which_entities_changed(bob):
    ann = opened()
    assert bob.apply(ann.state) == {"ann:1", "ann:2", "ann:3", "ann:4"}

    for params, changed in [
        (ops.EditText(OTHER, "x"), OTHER),
        (ops.Vote(GROUP), GROUP),
        (ops.Unvote(VOTE), STICKER),
    ]:
        delta = ann.do(params).delta
        assert bob.apply(delta) == {changed}
        assert bob.apply(delta) == set()


def test_what_a_replica_is_given_and_hands_out_never_changes():
    given = opened().state
    ann = Replica("ann", given)
    values = [given, ann.state, ann.view(), ann.do(ops.CreateGroup("x", ("stop", "V"))).delta]
    before = repr(values)

    for params in SAMPLES:
        ann.do(params)
        ann.view()

    assert repr(values) == before
    assert State() == State({}, {}, {}, {})


def test_states_that_differ_only_by_true_and_one_differ():
    def sized(value):
        return ops.set_field(opened().state, ops.SetField(STICKER, "x.n", value), Clock("cy", 1, 9))

    assert sized(1) == sized(1)
    assert sized(1) != sized(True)
    assert sized((0,)) != sized((False,))
    assert sized(1) != tuple(sized(1))


def test_merge_keeps_a_replaced_text_and_compact_drops_it():
    ann = opened()
    state = merge(ann.state, ann.do(ops.EditText(STICKER, "Quick now")).delta)
    state = merge(state, ann.do(ops.Unvote(VOTE)).delta)
    assert b"Deploys are slow" in encode_state(state)
    assert VOTE in state.votes

    assert b"Deploys are slow" not in encode_state(compact(state))
    assert (compact(state).votes, list(compact(state).tombstones)) == ({}, [VOTE])


def test_compaction_keeps_one_trace_for_each_writer(ann, bob, sticker):
    ann.apply(bob.do(ops.EditText(sticker, "Second")).delta)
    ann.do(ops.EditText(sticker, "Third"))

    assert ann.state.fields["text"][sticker] == (((3, "ann", 2, "Third"),), (("bob", 1),))


@pytest.mark.parametrize(
    ("lesser", "greater"),
    [
        (State({"a:1": ("group", 1)}), State({"a:1": ("sticker", 1)})),
        (State(votes={"a:1": "b:1"}), State(votes={"a:1": "b:2"})),
        (written(1, "z"), written(2, "a")),
        (written(1, "a"), written(1, "b")),
        (written(1, 1), written(1, True)),
        (written(1, (1, 2)), written(1, (12,))),
    ],
)
def test_of_two_payloads_under_one_dot_the_greater_stays_in_either_order(ann, lesser, greater):
    assert merge(lesser, greater) == merge(greater, lesser) == greater

    for delta in (lesser, greater, lesser):
        ann.apply(delta)
    assert ann.state == greater
    assert ann.apply(greater) == set()


def test_a_resumed_replica_compacts_what_it_is_given(ann, sticker):
    before = ann.state
    state = merge(before, ann.do(ops.EditText(sticker, "Second")).delta)
    state = merge(state, State({}, {"color": {sticker: ((), (("ann", 1),))}}))

    assert Replica("bob", state).state == compact(state) != state


def test_a_resumed_replica_remembers_that_a_vote_was_taken_back():
    ann = opened()
    old = ann.state
    ann.do(ops.Unvote(VOTE))
    resumed = Replica("ann", ann.state)

    resumed.apply(old)

    assert resumed.view().votes == {}


@pytest.mark.parametrize("part", State._fields)
def test_the_empty_state_cannot_be_written_to(part):
    table = getattr(State(), part)
    for write in (table.update, table.__ior__, lambda items: table.setdefault(*items)):
        with pytest.raises(TypeError, match="cannot be changed"):
            write({"ann:1": "ann:2"})
    with pytest.raises(TypeError, match="cannot be changed"):
        table["ann:1"] = "ann:2"

    assert State() == pickle.loads(pickle.dumps(State())) == State({}, {}, {}, {})


def test_a_transaction_gives_one_delta_and_an_exception_takes_its_block_back():
    ann, bob = Replica("ann"), Replica("bob")
    with ann.transaction() as transaction:
        kept = ann.do(ops.CreateAction("Kept")).id
        with suppress(KeyError), ann.transaction():
            gone = ann.do(ops.CreateAction("Gone")).id
            ann.do(ops.EditText(kept, "Changed"))
            raise KeyError
        last = ann.do(ops.CreateAction("Last")).id
        with pytest.raises(InvalidOperation, match="inside a transaction"):
            ann.apply(bob.state)
    bob.apply(transaction.delta)

    assert bob.state == ann.state
    assert {action.text for action in bob.view().actions.values()} == {"Kept", "Last"}
    assert last != gone
