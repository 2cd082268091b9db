"""What each release since 0.2 stored of board types, typed text and forgetting still opens."""

from dataclasses import replace
from pathlib import Path

import pytest

from dotboard.client import connect
from dotboard.crdt import Replica, State, ops
from dotboard.exchange import read_board
from dotboard.migrations.schema import upgrade_schema
from dotboard.schema import KANBAN, OPEN, RETRO, Field, Schema, Text
from dotboard.schema.builtin import mode_of
from dotboard.server import Identity
from tests.live import serving
from tests.release.record_types import server
from tests.release.stored import copy_of, drop_snapshots, releases_with


@pytest.fixture(params=releases_with("types.db"))
def golden(request, tmp_path):
    return copy_of(request.param, tmp_path)


def assert_is_the_kanban(view, description):
    [card] = view.columns["doing"]
    values = [card.values[name] for name in ("title", "blocked", "description")]
    assert values == ["Ship it", True, description]
    assert [comment.values["text"] for comment in view.referring(card.id)] == ["Agreed"]


@pytest.mark.parametrize("from_snapshot", [True, False])
async def test_a_store_and_an_outbox(golden, from_snapshot):
    if not from_snapshot:
        drop_snapshots(golden / "types.db")

    async with (
        serving(boards := server(golden)) as base,
        connect(f"{base}/boards/k", outbox=golden / "types.outbox") as ann,
    ):
        await ann.synced()

        assert_is_the_kanban(ann.view(), "Ship it today 🚀")
        written = Schema.from_json((golden / "schema.json").read_bytes())
        assert ann.schema == Schema.from_data(upgrade_schema(written.data))
        assert ann.schema.kinds["comment"].cascading == ("on",)
        assert (ann.settings.anonymous, ann.ballots, ann.view().votes) == (True, 1, {})
        assert [info.id for info in await boards.list_boards(metadata={"team": 7})] == ["k"]
        unread = [type(change.params) async for change in boards.feed("tracker", follow=False)]
        assert unread == [ops.Write, ops.Write, ops.Create, ops.Vote, ops.Splice]


def test_an_export(golden):
    imported = read_board((golden / "types.json").read_bytes(), "types.json")
    replica = Replica("reader", schema=imported.schema)
    for delta in imported.deltas:
        replica.apply(delta)

    assert_is_the_kanban(replica.view(), "Ship it 🚀")


def test_a_summary(golden):
    ann = Replica("ann")
    ann.do(ops.CreateAction("Cache the build"))

    assert ann.diff((golden / "summary.bin").read_bytes()) == State()


@pytest.mark.parametrize("built_in", [RETRO, OPEN, KANBAN], ids=lambda schema: schema.name)
def test_an_export_of_a_built_in_type_gains_what_the_type_has_gained(built_in):
    path = Path(__file__).parent / "exports" / f"{built_in.name}.json"

    assert read_board(path.read_bytes(), path.name).schema == built_in


async def test_a_copy_of_an_earlier_kanban_is_still_a_kanban(golden):
    async with server(golden) as boards:
        [info] = await boards.list_boards(metadata={"team": 7})
        async with boards.open(info.id, Identity("ann")) as ann:
            assert "item" not in ann.schema.kinds
            assert mode_of(ann.schema) == "kanban"


def test_a_kanban_that_uses_a_later_name_in_its_own_way_is_still_a_kanban():
    card = KANBAN.kinds["card"]
    own = {"card": replace(card, fields={**card.fields, "due": Field(Text(10), default=None)})}

    assert mode_of(replace(KANBAN, kinds={**KANBAN.kinds, **own})) == "kanban"
