import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.protocol import ProtocolError
from dotboard.protocol.columns import column_edits, edited

columns = st.lists(
    st.tuples(st.sampled_from("abcdef"), st.sampled_from("XY")),
    min_size=1,
    unique_by=lambda column: column[0],
).map(tuple)
BOARD = (("a", "A"), ("b", "B"), ("c", "C"))


@given(columns, columns)
def test_the_edits_turn_the_old_columns_into_the_new(was, now):
    assert edited(was, column_edits(was, now)) == now


def test_concurrent_changes_to_different_columns_all_stand():
    added = column_edits(BOARD, [*BOARD, ("d", "D")])
    renamed = column_edits(BOARD, [("a", "First"), *BOARD[1:]])
    moved = column_edits(BOARD, [BOARD[1], BOARD[0], BOARD[2]])

    merged = edited(edited(edited(BOARD, added), renamed), moved)

    assert merged == (("b", "B"), ("a", "First"), ("c", "C"), ("d", "D"))


def test_an_edit_of_a_column_that_has_gone_does_not_bring_it_back():
    renamed = column_edits(BOARD, [("a", "First"), *BOARD[1:]])

    assert edited(BOARD[1:], renamed) == BOARD[1:]


def test_two_new_columns_with_one_id_and_two_titles_are_refused():
    with pytest.raises(ProtocolError, match="already, with another title"):
        edited([*BOARD, ("d", "Done")], column_edits(BOARD, [*BOARD, ("d", "Doing")]))


def test_the_last_column_cannot_be_removed():
    with pytest.raises(ProtocolError, match="1 to 100 columns"):
        edited(BOARD[:1], column_edits(BOARD, BOARD[1:]))
