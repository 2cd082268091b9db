import random
import sqlite3
from contextlib import closing

import pytest

from dotboard.search import SearchError, fts5, open_index
from dotboard.search.tables import Wanted
from tests.search.helpers import found, put


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/boards.db"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "boards.db-search"


def execute(file, sql):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(sql)


def test_the_index_is_a_file_apart_from_the_log(index, tmp_path):
    put(index, {"a": "note"})
    index.close()

    assert [path.name for path in tmp_path.iterdir()] == ["boards.db-search"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"not a database" * 99, lambda data: data[:5_000]], ids=["junk", "cut"]
)
def test_a_damaged_file_starts_afresh(url, file, damage, caplog):
    with open_index(url) as index:
        put(index, {"a": "note"})
    file.write_bytes(damage(file.read_bytes()))

    with open_index(url) as index:
        assert index.position("b") is None
        put(index, {"b": "note"})
        assert found(index, "note") == ["b"]
    assert "is damaged" in caplog.text


def test_damage_found_by_a_search_is_reported_and_every_process_starts_afresh(index, url, file):
    put(index, {"a": "note"})
    with open_index(url) as other:
        execute(file, "UPDATE dotboard_search_entities SET document = x'00'")

        with pytest.raises(SearchError, match="was damaged"):
            index.search("note", ["b"])

        put(index, {"b": "note"})
        assert found(other, "note") == ["b"]


def test_a_file_deleted_while_in_use_is_made_again(index, url, file):
    put(index, {"a": "note"})

    file.unlink()

    assert index.position("b") is None
    put(index, {"b": "note"})
    with open_index(url) as other:
        assert found(other, "note") == ["b"]


def test_a_folder_that_is_missing_is_named(tmp_path):
    with pytest.raises(SearchError, match="nowhere"):
        open_index(f"sqlite:///{tmp_path}/nowhere/boards.db")


def test_a_dropped_board_leaves_no_word_in_the_files(index, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    put(index, {f"a:{n}": f"harmless note {n}" for n in range(300)}, "other")
    for n in range(40):
        put(index, {f"a:{n % 9}": f"zqxjkvw {n} " * 200})
    assert b"qxjkvw" in on_disk()

    index.drop("b")

    assert b"qxjkvw" not in on_disk()


def test_the_scores_of_a_lone_board_are_those_of_fts5(index, file):
    rng = random.Random(0)
    for _ in range(3):
        texts = (rng.choices([f"w{n}" for n in range(30)], k=rng.randrange(9)) for _ in range(90))
        put(index, {f"a:{rng.randrange(150)}": " ".join(words * 2) or "?" for words in texts})
        put(index, {"a:0": "w1 w1 w1"})

    sql = "SELECT -rank FROM dotboard_search_chunks('w1 OR w2') ORDER BY rank LIMIT 20"
    with closing(sqlite3.connect(file)) as connection:
        theirs = [score for (score,) in connection.execute(sql)]
    with index._transaction() as tables:
        ours = tables.match(Wanted(["w1", "w2"]), [1], 20)
    assert [match.score for match in ours] == pytest.approx(theirs)


def test_skipping_hopeless_rows_gives_the_result_of_scoring_them_all(memory, monkeypatch):
    rng = random.Random(0)
    words = [f"w{rank}" for rank in range(1, 80)]

    def draw(most):
        weights = [1 / rank for rank in range(1, 80)]
        return " ".join(rng.choices(words, weights, k=rng.randint(1, most)))

    for board in "abc":
        put(memory, {f"{board}:{n}": draw(25) for n in range(150)}, board)

    for _ in range(200):
        query, boards = draw(9) + " absent", rng.sample("abc", rng.randint(1, 3))
        limit = rng.choice([1, 3, 10])
        monkeypatch.setattr(fts5, "FEW_ROWS", 10**6)
        plain = memory.search(query, boards, limit=limit)
        monkeypatch.setattr(fts5, "FEW_ROWS", rng.choice([1, 40, 160]))
        pruned = memory.search(query, boards, limit=limit)
        assert [hit.score for hit in pruned] == pytest.approx([hit.score for hit in plain])
