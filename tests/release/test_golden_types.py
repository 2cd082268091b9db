"""What each release since 0.2 stored of board types, typed text and forgetting still opens."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dotboard.client import connect
from dotboard.crdt import Replica, State, ops
from dotboard.exchange import read_board
from dotboard.schema import Schema
from tests.live import serving
from tests.release.record_types import server

RELEASES = sorted(path.parent for path in Path(__file__).with_name("golden").glob("*/types.db"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def golden(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "golden")


def assert_is_the_kanban(view, description):
    [card] = view.columns["doing"]
    values = [card.values[name] for name in ("title", "blocked", "description")]
    assert values == ["Ship it", True, description]
    assert [comment.values["text"] for comment in view.referring(card.id)] == ["Agreed"]


@pytest.mark.parametrize("from_snapshot", [True, False])
async def test_a_store_and_an_outbox(golden, from_snapshot):
    with closing(sqlite3.connect(golden / "types.db")) as db, db:
        assert from_snapshot or db.execute("DELETE FROM snapshots").rowcount == 1

    async with (
        serving(boards := server(golden)) as base,
        connect(f"{base}/boards/k", outbox=golden / "types.outbox") as ann,
    ):
        await ann.synced()

        assert_is_the_kanban(ann.view(), "Ship it today 🚀")
        assert ann.schema == Schema.from_json((golden / "schema.json").read_bytes())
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
