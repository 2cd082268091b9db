"""The part of the exhaustive check that fits CI. `make soak` runs all of it."""

import pytest

from dotboard.crdt import ops
from tests.gate.small_scope import MOVES, explore


@pytest.mark.parametrize(
    ("operations", "length", "histories"),
    [
        ([ops.EditText], 4, 661),
        ([ops.Vote, ops.Unvote], 4, 6_130),
        ([ops.EditText, ops.Delete, ops.Restore], 3, 2_007),
        ([ops.EditText, ops.Write, ops.Together], 3, 2_007),
        ([ops.Splice], 3, 1_369),
        (list(MOVES), 2, 801),
    ],
    ids=["edits", "votes", "edits and deletes", "compound writes", "splices", "every pair"],
)
def test_every_small_history_converges_and_loses_nothing(operations, length, histories):
    covered = explore(operations, length)

    print(covered)
    assert covered.histories == histories


def test_the_count_agrees_with_one_made_by_hand():
    alone, by_one_actor, concurrent, one_after_the_other = 3, 3, 3, 6
    pairs = by_one_actor + concurrent + one_after_the_other

    assert explore([ops.EditText], 2) == (alone + pairs, alone + 2 * pairs)


def test_the_shares_add_up_to_the_whole():
    parts = [explore([ops.EditText], 3, share, 5) for share in range(5)]

    assert tuple(map(sum, zip(*parts, strict=True))) == explore([ops.EditText], 3)
