"""A state that is joined in place: reading it, and taking refused operations back out of it."""

from itertools import pairwise

from dotboard.crdt import Clock, State, compact, materialize, merge, ops
from dotboard.crdt.engine import Engine
from dotboard.crdt.performing import perform
from dotboard.crdt.state import ids_in
from dotboard.schema import KANBAN, RETRO
from tests.crdt.samples import GROUP, OTHER, SAMPLES, STICKER, VOTE, opened


def test_any_operation_can_be_reverted_while_a_later_one_stays():
    base = opened().state
    for first in SAMPLES:
        refused = perform(base, first, Clock("bob", 1, 9))
        kept = perform(base, SAMPLES[0], Clock("bob", 2, 10))
        engine = Engine(base)
        engine.join(refused)
        engine.join(kept)
        engine.view()

        engine.revert(iter(ids_in(refused)), Engine(base))

        assert engine.value() == compact(merge(base, kept))
        assert engine.view() == materialize(merge(base, kept))


def test_a_state_names_its_entities_and_its_votes():
    assert ids_in(opened().state) == {"ann:1", "ann:2", "ann:3", "ann:4", VOTE}


def test_reverting_only_a_vote_finds_its_target():
    base, engine = Engine(opened().state), Engine(opened().state)
    engine.join(perform(base.state, ops.Unvote(VOTE), Clock("bob", 1, 9)))
    assert (engine.view().stickers[STICKER].votes, engine.votes) == (0, {})
    assert engine.has_had_vote(VOTE)

    engine.revert([VOTE], base)

    assert (engine.view().stickers[STICKER].votes, engine.votes) == (1, {VOTE: STICKER})


def test_an_engine_answers_for_one_entity_without_a_view():
    engine = Engine(opened().state)
    engine.join(perform(engine.state, ops.Delete(STICKER), engine.clock("bob", 1)))

    assert engine.entities[GROUP] == ("group", 2)
    assert [engine.is_deleted(id) for id in (STICKER, GROUP)] == [True, False]
    assert engine.entries(STICKER, "deleted") == ((6, "bob", 1, True),)
    assert engine.entity(OTHER).holder == GROUP
    assert (engine.entity(VOTE), engine.kind_of(VOTE)) == (None, None)
    assert not engine.has_had_vote(STICKER)


def test_an_engine_reads_its_state_by_the_schema_that_it_adopted_last():
    engine = Engine(opened().state, KANBAN)
    assert not engine.view().entities

    engine.adopt(RETRO)

    assert engine.view() == opened().view()
    assert engine.clock("bob", 1).schema is RETRO


def test_rolling_back_returns_to_the_checkpoint_whatever_was_joined():
    base = opened().state
    for first, second in pairwise(SAMPLES):
        engine = Engine(base)
        engine.checkpoint()
        for counter, params in enumerate([first, second], 1):
            engine.join(perform(engine.state, params, engine.clock("bob", counter)))
        engine.view()

        assert engine.roll_back()
        assert (engine.state, engine.lamport) == (base, Engine(base).lamport)
        assert engine.view() == materialize(base)


def test_what_was_kept_is_not_rolled_back():
    engine = Engine(opened().state)
    engine.checkpoint()
    engine.join(perform(engine.state, ops.Delete(STICKER), engine.clock("bob", 1)))

    engine.keep()
    engine.checkpoint()

    assert (engine.roll_back(), engine.is_deleted(STICKER)) == (set(), True)


def test_an_engine_tells_who_took_a_vote_back():
    engine = Engine(State(tombstones={VOTE: ("bob:1",)}))

    assert (engine.unvotes(VOTE), engine.unvotes("ann:99")) == (("bob:1",), ())
