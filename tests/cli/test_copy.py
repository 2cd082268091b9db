import json
import sys
from contextlib import closing

import pytest

from dotboard.cli import main
from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.server import BoardServer
from dotboard.store import StoreError, UnknownBoard, open_store
from dotboard.store.copying import copy_board
from dotboard.store.reading import load_board
from dotboard.sync.log.snapshot import encode_snapshot
from tests.live import serving
from tests.store.boards import logs, make_board, run_sql, store_url, write

__all__ = ["store_url"]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("dotboard.store.reading.PAGE_RECORDS", 10)
    monkeypatch.setattr("dotboard.store.copying.PAGE_RECORDS", 10)


@pytest.fixture
def backup(tmp_path):
    return f"sqlite:///{tmp_path / 'backup.db'}"


@pytest.fixture
def dotboard(monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["dotboard", *args])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, "".join(capsys.readouterr())

    return run


def add(url, board, *texts):
    with closing(open_store(url)) as store:
        write(store, board, *texts)


async def test_a_moved_board_keeps_its_invites_secrets_and_clients(
    store_url, backup, dotboard, tmp_path
):
    info = make_board(backup, mode="retro")

    def join(url, role):
        return connect(f"{url}/boards/retro", token=info.invites[role], outbox=tmp_path / role)

    async with serving(BoardServer(backup)) as url, join(url, "participant") as ann:
        made = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop")))
        await ann.synced()
        assert dotboard("copy", backup, store_url) == (0, "retro: 2 entries copied\n")

    async with (
        serving(BoardServer(store_url)) as url,
        join(url, "participant") as ann,
        join(url, "owner") as owner,
    ):
        await ann.synced()
        assert made.id in ann.mine
        assert not owner.view().stickers
        await owner.set_phase("group")
        assert [hit.id for hit in await owner.search("deploy")] == [made.id]


def test_a_second_copy_adds_only_what_is_new(store_url, backup, dotboard):
    make_board(store_url, "long"), make_board(store_url, "still")
    add(store_url, "long", *map(str, range(25)))
    dotboard("copy", store_url, backup)
    add(store_url, "long", "Deploys are slow", "Reviews are slow")

    assert dotboard("copy", store_url, backup) == (
        0,
        "long: 2 entries copied\nstill: nothing new\n",
    )

    assert logs(backup) == logs(store_url)
    with closing(open_store(backup)) as store:
        assert load_board(store, "long")[1] == 28
    _, hits = dotboard("search", "deploy", "--store", backup, "--json")
    assert [hit["text"] for hit in json.loads(hits)] == ["Deploys are slow"]


def test_a_copy_keeps_the_order_of_making_and_each_feeds_place(store_url, backup, dotboard):
    for id in "bca":
        make_board(store_url, id)
    add(store_url, "a", "Handled", "Not yet")
    dotboard("copy", store_url, backup)
    with closing(open_store(store_url)) as store:
        store.bookmark("tracker", store.heads(["b"]) | {"a": store.read("a", 1, 1)[0].head})

    dotboard("copy", store_url, backup)

    with closing(open_store(backup)) as store:
        assert [board.id for board in store.listing([], None, None, True)] == ["a", "c", "b"]
        assert store.unread("tracker", None) == {"a": 2, "c": 0}


def test_an_older_copy_takes_nothing_away(store_url, backup, dotboard):
    make_board(store_url)
    dotboard("copy", store_url, backup)
    add(store_url, "retro", "Written since"), make_board(store_url, "new")
    before = logs(store_url)

    code, said = dotboard("copy", backup, store_url)

    assert code == 0
    assert said.splitlines() == [
        "retro: nothing new, and the target is further on: to restore, copy into an empty store",
        "new: only in the target, and kept",
    ]
    assert logs(store_url) == before


@pytest.mark.parametrize("theirs", [1, 2, 3])
def test_a_different_history_is_never_overwritten(store_url, backup, dotboard, theirs):
    make_board(store_url)
    dotboard("copy", store_url, backup)
    add(store_url, "retro", "Ours", "Ours too"), add(backup, "retro", *["Theirs"] * theirs)
    make_board(store_url, "sound")
    before = logs(backup)

    code, said = dotboard("copy", store_url, backup)

    assert code == 2
    assert "retro: the target has a different history" in said
    assert logs(backup) == before | {"sound": logs(store_url)["sound"]}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE {log} SET body = hash WHERE seq = 15",
        "DELETE FROM {log} WHERE seq = 15",
    ],
)
def test_a_damaged_log_is_reported_and_none_of_it_copied(store_url, backup, dotboard, damage):
    make_board(store_url)
    with closing(open_store(store_url)) as store:
        write(store, "retro", *map(str, range(25)))
        board_state, _ = load_board(store, "retro")
        store.save_snapshot(
            "retro", board_state.head, encode_snapshot(board_state)
        )  # it hides the damage
    run_sql(store_url, damage)

    code, said = dotboard("copy", store_url, backup)

    assert code == 2
    assert "retro: the log is damaged: entry 15" in said
    assert logs(backup) == {}


class Meddled:
    """A store to which something happens just before each call of one method."""

    def __init__(self, store, method, meddle):
        self._store, self._method, self._meddle = store, method, meddle

    def __getattr__(self, name):
        if name == self._method:
            self._meddle()
        return getattr(self._store, name)


@pytest.fixture
def source(backup):
    make_board(backup)
    with closing(open_store(backup)) as store:
        write(store, "retro", *map(str, range(25)))
        yield store


def test_a_board_in_use_is_copied_as_of_one_moment(source):
    target = open_store("memory://")

    count = copy_board(
        Meddled(source, "read", lambda: write(source, "retro", "+")), target, "retro"
    )

    assert 26 <= count < source.heads(["retro"])["retro"].seq
    assert target.read("retro", 0, 99) == source.read("retro", 0, count)
    assert load_board(target, "retro")[1] == count


def test_a_copy_that_was_cut_short_is_finished_by_the_next(source):
    target = open_store("memory://")

    def fill_the_disk():
        if target.summaries():
            raise StoreError("the disk is full")

    with pytest.raises(StoreError, match="full"):
        copy_board(source, Meddled(target, "append", fill_the_disk), "retro")

    assert copy_board(source, target, "retro") == 16
    assert target.read("retro", 0, 99) == source.read("retro", 0, 99)


def test_a_board_deleted_meanwhile_is_not_called_damaged(source):
    target = Meddled(open_store("memory://"), "append", lambda: source.delete("retro"))

    with pytest.raises(UnknownBoard):
        copy_board(source, target, "retro")


def test_a_mistyped_source_makes_no_file(dotboard, backup, tmp_path):
    code, said = dotboard("copy", f"sqlite:///{tmp_path / 'typo.db'}", backup)

    assert code == 2
    assert "there is no store at" in said
    assert not list(tmp_path.iterdir())


def test_a_missing_argument_is_named(dotboard, backup):
    code, said = dotboard("copy", backup)

    assert code == 2
    assert "Missing argument" in said
