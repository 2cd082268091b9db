import random

import pytest

from dotboard.search import SearchError, open_index
from tests.search.helpers import found, put

psycopg = pytest.importorskip("psycopg", reason="the postgres extra is not installed")


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def test_scores_are_those_of_sqlite_after_edits_and_removals(postgres_url, memory):
    rng = random.Random(0)

    def draw(most):
        return " ".join(f"w{int(rng.expovariate(0.1))}" for _ in range(rng.randint(1, most)))

    with open_index(postgres_url) as postgres:
        for _ in range(4):
            documents = {f"a:{n}": rng.choice([[], draw(30), draw(400)]) for n in range(25)}
            put(postgres, documents)
            put(memory, documents)

        for query in [draw(5) for _ in range(20)]:
            ours, theirs = (
                {hit.chunk_id: hit.score for hit in index.search(query, ["b"], limit=99)}
                for index in (postgres, memory)
            )
            assert ours == pytest.approx(theirs)


def test_a_lost_connection_is_made_again(postgres_url):
    with open_index(postgres_url) as index:
        put(index, {"a": "note"})

        ended = execute(
            postgres_url,
            """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()""",
        )

        assert ended
        assert found(index, "note") == ["a"]


def test_a_failed_write_changes_nothing_and_quotes_no_text(postgres_url):
    with open_index(postgres_url) as index:
        put(index, {"a": "note"})
        execute(postgres_url, "ALTER TABLE dotboard_search_postings ADD CHECK (length(term) < 5)")

        with pytest.raises(SearchError, match="violates") as failure:
            put(index, {"a": "secret"})

        assert "secret" not in str(failure.value)
        assert (index.position("b"), found(index, "note")) == ("1", ["a"])


def test_a_dropped_board_leaves_no_row(postgres_url):
    with open_index(postgres_url) as index:
        put(index, {"a": "first text"})
        put(index, {"a": "second text"})

        index.drop("b")

    for table in ("boards", "entities", "postings", "words", "sequences"):
        assert execute(postgres_url, f"SELECT * FROM dotboard_search_{table}") == []


def test_a_malformed_url_is_not_repeated():
    with pytest.raises(SearchError, match=r"^the PostgreSQL URL is malformed$"):
        open_index("postgresql://ann:secret%zz@/boards")
