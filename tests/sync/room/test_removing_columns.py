from itertools import islice

from hypothesis import given

from dotboard.crdt import State, materialize, ops
from dotboard.crdt.doc import Doc
from dotboard.protocol import commands
from dotboard.schema import RETRO, AtMost, Field, Kind, Place, Schema
from dotboard.sync.room.checks import empty_among
from dotboard.testing.history import merged
from tests.crdt.planner import PLANNER
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories, planner_histories
from tests.sync.table import Table

WITHOUT_STOP = commands.Configure(columns=["start", "continue"])


def assert_it_agrees_with_the_view(state, schema):
    shown = materialize(state, schema=schema).columns
    for asked in [{"start", "stop", "unknown", *shown}, *({column} for column in shown)]:
        assert empty_among(asked, Doc(state, schema), bool) == asked - shown.keys()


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

    assert empty_among({"start", "stop"}, Doc(State({"ann:1": ("note", 1)}), schema), bool) == {
        "stop"
    }


def test_a_column_can_be_removed_once_it_is_empty(open_table):
    id = open_table.owner.writes("Deploys are slow", "stop")
    assert open_table.owner.orders(WITHOUT_STOP) == "invalid_shape"
    open_table.owner.tries(ops.Delete(id))

    assert open_table.owner.orders(WITHOUT_STOP) == "ack"

    assert list(open_table.owner.view().columns) == ["start", "continue"]


def test_removing_a_column_neither_tells_of_a_hidden_sticker_nor_loses_it(table, ann, bob):
    id = ann.writes("Deploys are slow", "stop")

    assert table.owner.orders(WITHOUT_STOP) == "ack"

    table.enter("group")
    assert [sticker.id for sticker in bob.view().columns["stop"]] == [id]
    assert bob.tries(ops.Move(id, bob.place("start"))) == "ack"


def test_a_column_that_a_limit_names_stays():
    kinds = {"card": Kind({"place": Field(Place())})}
    table = Table(schema=Schema("few", kinds, limits=[AtMost(1, "card", column="stop")]))

    assert table.owner.orders(WITHOUT_STOP) == "invalid_shape"
