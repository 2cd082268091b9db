"""Taking refused operations back out of a state that is joined in place."""

from dotboard.crdt import Clock, compact, merge, ops
from dotboard.crdt.engine import Engine
from dotboard.crdt.performing import perform
from dotboard.crdt.state import ids_in
from dotboard.crdt.viewer import Viewer
from tests.crdt.samples import SAMPLES, STICKER, VOTE, opened


def test_any_operation_can_be_reverted_while_a_later_one_stays():
    base = opened().state
    for first in SAMPLES:
        refused = perform(base, first, Clock("bob", 1, 9))
        kept = perform(base, SAMPLES[0], Clock("bob", 2, 10))
        owned = Engine(base)
        owned.join(refused)
        owned.join(kept)

        owned.revert(iter(ids_in(refused)), base)

        assert owned.value() == compact(merge(base, kept))


def test_a_state_names_its_entities_and_its_votes():
    assert ids_in(opened().state) == {"ann:1", "ann:2", "ann:3", "ann:4", VOTE}


def test_a_viewer_that_is_told_only_of_a_vote_finds_its_target():
    base = opened().state
    owned = Engine(base)
    viewer = Viewer(owned.state)
    unvote = perform(base, ops.Unvote(VOTE), Clock("bob", 1, 9))

    owned.join(unvote)
    viewer.touch((), unvote)
    assert viewer.view().stickers[STICKER].votes == 0

    owned.revert([VOTE], base)
    viewer.touch((), unvote)
    assert viewer.view().stickers[STICKER].votes == 1
