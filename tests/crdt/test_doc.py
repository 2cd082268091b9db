"""A state that is joined in place: reading it, and taking refused operations back out of it."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, Replica, State, compact, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.performing import perform
from dotboard.crdt.state import ids_in
from dotboard.schema import KANBAN, RETRO
from tests.crdt.samples import GROUP, OTHER, SAMPLES, STICKER, VOTE, opened


def test_any_operation_can_be_reverted_while_a_later_one_stays():
    base = opened().state
    for first in SAMPLES:
        refused = perform(base, first, Clock("bob", 1, 9))
        kept = perform(base, SAMPLES[0], Clock("bob", 2, 10))
        doc = Doc(base, RETRO)
        doc.join(refused)
        doc.join(kept)
        doc.view()

        doc.revert(iter(ids_in(refused)), Doc(base, RETRO))

        assert doc.value() == compact(merge(base, kept))
        assert doc.view() == materialize(merge(base, kept))


def test_a_state_names_its_entities_and_its_votes():
    assert ids_in(opened().state) == {"ann:1", "ann:2", "ann:3", "ann:4", VOTE}


def test_reverting_only_a_vote_finds_its_target():
    base, doc = Doc(opened().state, RETRO), Doc(opened().state, RETRO)
    doc.join(perform(base.state, ops.Unvote(VOTE), Clock("bob", 1, 9)))
    assert (doc.view().entities[STICKER].votes, doc.votes) == (0, {})
    assert doc.has_had_vote(VOTE)

    doc.revert([VOTE], base)

    assert (doc.view().entities[STICKER].votes, doc.votes) == (1, {VOTE: STICKER})


def test_a_doc_answers_for_one_entity_without_a_view():
    doc = Doc(opened().state, RETRO)
    doc.join(perform(doc.state, ops.Delete(STICKER), doc.clock("bob", 1)))

    assert doc.entities[GROUP] == ("group", 2)
    assert [doc.is_deleted(id) for id in (STICKER, GROUP)] == [True, False]
    assert doc.entries(STICKER, "deleted") == ((6, "bob", 1, True),)
    assert doc.entity(OTHER).holder == GROUP
    assert (doc.entity(VOTE), doc.kind_of(VOTE)) == (None, None)
    assert not doc.has_had_vote(STICKER)


def test_a_doc_reads_its_state_by_the_schema_that_it_adopted_last():
    doc = Doc(opened().state, KANBAN)
    assert not doc.view().entities

    doc.adopt(RETRO)

    assert doc.view() == opened().view()
    assert doc.clock("bob", 1).schema is RETRO


def test_rolling_back_returns_to_the_checkpoint_whatever_was_joined():
    base = opened().state
    for first, second in pairwise(SAMPLES):
        doc = Doc(base, RETRO)
        doc.checkpoint()
        for counter, params in enumerate([first, second], 1):
            doc.join(perform(doc.state, params, doc.clock("bob", counter)))
        doc.view()

        assert doc.roll_back()
        assert (doc.state, doc.lamport) == (base, Doc(base, RETRO).lamport)
        assert doc.view() == materialize(base)


def test_what_was_kept_is_not_rolled_back():
    doc = Doc(opened().state, RETRO)
    doc.checkpoint()
    doc.join(perform(doc.state, ops.Delete(STICKER), doc.clock("bob", 1)))

    doc.keep()
    doc.checkpoint()

    assert (doc.roll_back(), doc.is_deleted(STICKER)) == (set(), True)


def test_a_doc_tells_who_took_a_vote_back():
    doc = Doc(State(tombstones={VOTE: ("bob:1",)}))

    assert (doc.unvotes(VOTE), doc.unvotes("ann:99")) == (("bob:1",), ())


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
