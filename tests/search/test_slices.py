"""Large changes go in slices that leave room for other work, and can be resumed."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from dotboard.search import SearchSettings, open_index, scrubbing, sqlite, writer
from dotboard.search.boards import catch_up, closing_lag, find_lag, lagging_part, position_of
from dotboard.search.index import dropping
from dotboard.store import open_store
from dotboard.store.reading import load_board
from tests.search.helpers import found, put
from tests.store import boards as stored

TEXTS = [f"Deploy {n}" for n in range(9)]


@pytest.fixture(autouse=True)
def two_entities_a_slice(monkeypatch):
    monkeypatch.setattr(writer, "SLICE_LEN", 300)


@pytest.fixture
def store(url):
    stored.make_board(url, "b")
    with closing(open_store(url)) as store:
        stored.write(store, "b", *TEXTS)
        yield store


def steps(store, index):
    board_state, _ = load_board(store, "b")
    lag = find_lag(store, index, "b", board_state.head)
    return closing_lag(store, index, "b", lag, lagging_part(board_state, lag))


def test_an_update_that_was_interrupted_is_resumed_where_it_stopped(store, index):
    first = steps(store, index)
    next(first), next(first)
    assert len(found(index, "deploy")) == 4

    assert list(steps(store, index)) == [False, False, False, True]

    assert list(first) == []
    assert len(found(index, "deploy")) == 9
    assert index.position("b") == position_of(store.heads(["b"])["b"])


def test_a_process_that_is_behind_leaves_a_later_half_done_update_to_be_finished(store, index):
    behind, _ = load_board(store, "b")
    catch_up(store, index, "b", behind)
    stored.write(store, "b", *(f"Review {n}" for n in range(5)))
    next(steps(store, index))

    assert find_lag(store, index, "b", behind.head) is None
    catch_up(store, index, "b", load_board(store, "b")[0])

    assert len(found(index, "review")) == 5


def test_a_board_that_is_deleted_during_its_update_leaves_nothing(store, index):
    update = steps(store, index)
    next(update)

    store.delete("b")

    assert any(update)
    assert index.position("b") is None


def test_other_settings_are_cleared_in_slices_too(store, index, url):
    with open_index(url, SearchSettings(languages=("german",))) as other:
        put(other, {f"old:{n}": "Zebra" for n in range(8)})

    assert list(steps(store, index)).count(None) >= 4
    assert (len(found(index, "deploy")), found(index, "zebr")) == (9, [])


def test_a_board_is_gone_from_the_first_slice_of_its_drop_and_can_be_written_again(index):
    put(index, {f"a:{n}": "Zebra" for n in range(8)})
    drop = dropping(index, "b")

    next(drop)

    assert (index.position("b"), found(index, "zebra")) == (None, [])
    put(index, {"new": "Zebu"})
    list(drop)
    assert found(index, "zeb") == ["new"]


def secrets_in(folder):
    """Words are also kept backwards."""
    return re.findall(b"zqxjk|kjxqz", b"".join(path.read_bytes() for path in folder.iterdir()))


def scribble(index, rng, writes):
    def text(board):
        letters = ("".join(rng.choices("abcdefghilmnoprstu", k=6)) for _ in range(30))
        return " ".join(f"{word}zqxjk{word}" if board == "b" else word for word in letters)

    for board in ["b", *rng.choices("abc", k=writes)]:
        put(index, {f"a:{rng.randrange(40)}": text(board) for _ in range(rng.randint(1, 9))}, board)


@pytest.mark.parametrize("seed", range(4))
def test_dropping_and_indexing_again_leaves_no_old_word_in_any_byte(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(scrubbing, "SLICE_PAGES", 5)
    monkeypatch.setattr(sqlite, "QUICK_REWRITE_BYTES", 0)
    rng = random.Random(seed)
    with open_index(f"sqlite:///{tmp_path}/boards.db") as index:
        for writes in (2, 30, 0):
            scribble(index, rng, writes)
            assert secrets_in(tmp_path)

            for n, _ in enumerate(dropping(index, "b")):
                put(index, {"a:0": f"Meanwhile {n}"}, "c")
            put(index, {"a:1": "What others wrote"})

            assert secrets_in(tmp_path) == []


def test_a_large_index_is_rewritten_after_a_quick_drop_at_its_closing_at_the_latest(
    tmp_path, monkeypatch
):
    def free_pages():
        with closing(sqlite3.connect(tmp_path / "boards.db-search")) as database:
            return database.execute("PRAGMA freelist_count").fetchone()[0]

    monkeypatch.setattr(sqlite, "QUICK_REWRITE_BYTES", 0)
    monkeypatch.setattr("dotboard.store.sqlite.scrubbing._LEAST_VACUUM_DELAY_S", 3600)
    with open_index(f"sqlite:///{tmp_path}/boards.db") as index:
        scribble(index, random.Random(0), 30)
        list(dropping(index, "b", thorough=False))
        assert free_pages()

    assert (free_pages(), secrets_in(tmp_path)) == (0, [])


def test_a_drop_that_was_interrupted_is_finished_by_the_next(tmp_path):
    with open_index(f"sqlite:///{tmp_path}/boards.db") as index:
        scribble(index, random.Random(0), 20)
        with closing(sqlite3.connect(tmp_path / "boards.db-search")) as database:
            sql = """SELECT 1 FROM dotboard_search_words, dotboard_search_boards
                     WHERE board = number AND name = 'b'"""
            next(_ for _ in dropping(index, "b") if not database.execute(sql).fetchall())

        index.drop("b")

        assert secrets_in(tmp_path) == []


def test_a_small_board_that_is_far_behind_is_compared_whole_to_the_same_end(store, index):
    catch_up(store, index, "b", load_board(store, "b")[0])
    stored.write(store, "b", *(f"Review {n}" for n in range(101)))
    board_state, _ = load_board(store, "b")
    replayed, whole = (find_lag(store, index, "b", board_state.head, size) for size in (110, 50))
    assert (len(replayed.ids), whole.ids) == (101, None)

    [*_, last] = closing_lag(store, index, "b", whole, lagging_part(board_state, whole))

    assert last
    assert len(found(index, "deploy")) == 9
    assert all(found(index, f"{n}") for n in (9, 100))
