"""A tree that follows changes, and tries others on the way, agrees with one that is made anew."""

from random import Random

import pytest

from dotboard.crdt import materialize
from dotboard.crdt.doc import Doc
from dotboard.crdt.retro.view import view_of
from dotboard.crdt.state import outcome
from tests.crdt.outline import OUTLINE, tangled_history


@pytest.mark.parametrize("seed", range(12))
def test_the_view_and_the_limits_follow_deltas_in_any_order(seed):
    random, doc, deltas = Random(seed), Doc(schema=OUTLINE), tangled_history(seed).deltas
    for delta in random.sample(deltas, len(deltas)):
        tried, anew = random.choice(deltas), Doc(doc.value(), OUTLINE)
        limits = [one.limit_counts(len).exceeded(tried, 5, bool) for one in (doc, anew)]
        assert limits[0] == limits[1]
        with doc.tree.trying(outcome(doc.state, (), tried)):
            pass

        doc.checkpoint()
        doc.join(delta)
        if random.random() < 0.7:
            assert view_of(doc) == materialize(doc.state, schema=OUTLINE)
        if random.random() < 0.1:
            doc.roll_back()
