"""A retro that each release stored in every format still opens, whole."""

import json
from contextlib import closing

import pytest

from dotboard.client import connect
from dotboard.crdt import Replica, materialize
from dotboard.exchange import export_board, read_board
from dotboard.protocol import decode_state
from dotboard.search import open_index
from dotboard.search.boards import catch_up
from dotboard.server import BoardServer
from dotboard.sim import replay
from dotboard.store import open_store
from dotboard.store.reading import load_board
from dotboard.sync.log.snapshot import decode_snapshot
from tests.live import serving
from tests.release.stored import copy_of, differences, drop_snapshots, read, releases_with, restore
from tests.release.wire import BOARD

VARIANTS = {"Deploys take an hour", "Релизы идут долго 🐢"}


@pytest.fixture(params=releases_with("boards.db"))
def golden(request, tmp_path):
    return copy_of(request.param, tmp_path)


def assert_is_the_retro(view):
    [group], [action] = view.columns["start"], view.actions.values()
    [sticker] = group.stickers
    assert (group.title, group.votes) == ("Releases", 2)
    assert (set(sticker.variants), sticker.color) == (VARIANTS, "pink")
    assert dict(sticker.fields) == {"x.size": (3, True)}
    assert (action.text, action.assignee, action.done) == ("Cache the build", "Ann", True)


def assert_is_the_board(board_state, golden):
    assert_is_the_retro(view := materialize(board_state.state_for(None)))
    exported = json.loads(export_board(view, board_state.settings, "json"))
    then = read(golden / "export.json") | {"version": exported["version"]}
    assert differences(exported, then) == []
    assert [materialize(board_state.doc.state).trash[id].text for id in board_state.hidden] == [
        "Withdrawn"
    ]
    assert (board_state.phase, board_state.access.grants) == ("group", {"eve": "viewer"})
    assert sorted(board_state.access.invites.values()) == ["owner", "participant", "viewer"]
    assert board_state.votes_by_user.total() == 2


def assert_store_opens(url, golden):
    """From its whole log, since the snapshots of old releases lack some of what that tells."""
    with closing(open_store(url)) as store, open_index(url) as index:
        board_state, snapshot_seq = load_board(store, BOARD)
        catch_up(store, index, BOARD, board_state)
        assert [hit.text for hit in index.search("deploy", [BOARD])] == ["Deploys take an hour"]
    assert snapshot_seq == 0
    assert_is_the_board(board_state, golden)


def test_encoded_states(golden):
    for encoded, state in read(golden / "states.json"):
        decoded = json.loads(json.dumps(decode_state(bytes.fromhex(encoded))))
        assert json.dumps(decoded, sort_keys=True) == json.dumps(state, sort_keys=True)


def test_a_snapshot(golden):
    assert_is_the_board(decode_snapshot((golden / "snapshot.bin").read_bytes()), golden)


def test_a_sqlite_store_and_its_index(golden):
    assert_store_opens(f"sqlite:///{golden / 'boards.db'}", golden)


def test_a_log_by_itself(golden):
    drop_snapshots(golden / "boards.db")

    with closing(open_store(f"sqlite:///{golden / 'boards.db'}")) as store:
        assert_is_the_board(load_board(store, BOARD)[0], golden)


def test_a_postgres_store_and_its_index(golden, postgres_url):
    assert_store_opens(restore(golden / "postgres.sql", postgres_url), golden)


async def test_an_outbox_keeps_its_user_and_its_rejection_and_delivers_its_work(golden):
    token = read(golden / "invites.json")["participant"]
    async with (
        serving(BoardServer(f"sqlite:///{golden / 'boards.db'}")) as base,
        connect(f"{base}/boards/{BOARD}", token=token, outbox=golden / "ann.outbox") as ann,
    ):
        assert_is_the_retro(ann.view())
        await ann.synced()

        assert [sticker.text for sticker in ann.view().columns["continue"]] == ["Written offline"]
        assert [sticker.text for sticker in ann.view().trash.values()] == ["Withdrawn"]
        assert [rejection.reason for rejection in ann.rejections] == ["vote_limit"]
        assert (ann.pending, ann.votes_left) == (0, 0)


@pytest.mark.parametrize("name", ["export.json", "export.md", "export.csv"])
def test_an_export(golden, name):
    imported, replica = read_board((golden / name).read_bytes(), name), Replica("reader")
    for delta in imported.deltas:
        replica.apply(delta)

    assert (imported.settings.title, imported.remarks) == ("Sprint 12", [])
    assert_is_the_retro(replica.view())


def test_a_simulators_trace(golden):
    report = replay(golden / "trace.json")

    assert report.ok
    assert report.ops > 0
