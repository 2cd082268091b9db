from itertools import islice

from hypothesis import given

from dotboard.crdt import State, materialize
from dotboard.schema import RETRO, Field, Kind, Place, Schema
from dotboard.sync.room.checks import empty_among
from dotboard.testing.history import merged
from tests.crdt.planner import PLANNER
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories, planner_histories


def assert_it_agrees_with_the_view(state, schema):
    shown = materialize(state, schema=schema).columns
    for asked in [{"start", "stop", "unknown", *shown}, *({column} for column in shown)]:
        assert empty_among(asked, state, schema) == asked - shown.keys()


@given(arbitrary.states)
def test_the_empty_columns_of_any_state_are_those_of_its_view(state):
    assert_it_agrees_with_the_view(state, RETRO)


def test_the_empty_columns_of_boards_that_people_make_are_those_of_their_views():
    for histories, schema in ((fixed_histories(), RETRO), (planner_histories(), PLANNER)):
        for history in islice(histories, 4):
            for length in range(0, len(history.deltas), 5):
                assert_it_agrees_with_the_view(merged(history.deltas[: length + 1]), schema)


def test_a_place_that_was_never_written_is_in_its_default_column():
    schema = Schema("inbox", {"note": Kind({"place": Field(Place(), default=("start", "V"))})})

    assert empty_among({"start", "stop"}, State({"ann:1": ("note", 1)}), schema) == {"stop"}
