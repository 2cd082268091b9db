"""A store's tables and its index's are migrated when they are opened, or are left as they were."""

import secrets
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier
from urllib.parse import urlsplit

import pytest

from dotboard.migrations import postgres, search, sqlite
from dotboard.protocol.packing import pack
from dotboard.search import SearchError, open_index
from dotboard.store import Record, StoreError, open_store
from dotboard.store.listing import labels_for
from dotboard.store.sqlite import SqliteStore
from dotboard.store.sqlite.connection import prepare
from dotboard.store.urls import sqlite_path
from dotboard.sync.log.entries import START
from tests.conftest import POSTGRES
from tests.release.stored import copy_of, releases_with, restore
from tests.store.boards import run_sql

BOARD = "sprint-12"
_POSTGRES_OBJECTS = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, collation_name,
        column_default) FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'public'::regnamespace
    UNION SELECT 'store ' || version FROM dotboard_version
    UNION SELECT 'index ' || version FROM dotboard_search_version"""
_SQLITE_OBJECTS = """SELECT coalesce(sql, name) FROM sqlite_master
    UNION SELECT 'version ' || user_version FROM pragma_user_version"""


@pytest.fixture(params=releases_with("boards.db"))
def golden(request, tmp_path):
    return copy_of(request.param, tmp_path)


@pytest.fixture
def old_postgres(golden, postgres_url):
    return restore(golden / "postgres.sql", postgres_url)


@pytest.fixture(params=["sqlite", "postgres"])
def old(request, golden):
    if request.param == "postgres":
        return request.getfixturevalue("old_postgres")
    return f"sqlite:///{golden / 'boards.db'}"


@pytest.fixture(
    params=[(open_store, StoreError), (open_index, SearchError)], ids=["store", "index"]
)
def opening(request):
    return request.param


def tables(url):
    """The definitions of the store's tables and of the index's, with both versions."""
    if sqlite_path(url):
        rows = run_sql(url, _SQLITE_OBJECTS) + run_sql(f"{url}-search", _SQLITE_OBJECTS)
    else:
        rows = run_sql(url, _POSTGRES_OBJECTS)
    return sorted("".join(definition.split()) for (definition,) in rows)


def open_both(url):
    with closing(open_store(url)) as store, open_index(url):
        return list(store.summaries())


def test_a_migrated_database_has_the_tables_of_a_new_one_and_its_log(old):
    log = run_sql(old, "SELECT * FROM {log} ORDER BY board, seq")
    open_both(old)
    migrated = tables(old)
    assert run_sql(old, "SELECT * FROM {log} ORDER BY board, seq") == log

    if sqlite_path(old):
        new = f"{old}-new"
    else:
        run_sql(new := old, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    assert (open_both(new), tables(new)) == ([], migrated)


def sampled(url):
    """The columns of text or bytes whose values PostgreSQL's statistics hold."""
    sql = """SELECT attname::text FROM pg_stats JOIN information_schema.columns
        ON (table_name, column_name) = (tablename, attname)
        WHERE schemaname = 'public' AND data_type IN ('text', 'bytea', 'ARRAY')"""
    return {name for (name,) in run_sql(url, sql)}


def test_statistics_lose_the_text_that_they_had_and_take_no_more(old_postgres):
    harmless = {"id", "hash", "dot", "feed", "position", "settings", "revision"}
    run_sql(old_postgres, "ANALYZE")
    assert sampled(old_postgres) >= {"body", "summary", "term", "document"}

    open_both(old_postgres)
    assert sampled(old_postgres) <= harmless

    run_sql(old_postgres, "ANALYZE")
    assert sampled(old_postgres) <= harmless


def test_a_migrated_index_counts_its_chunks_and_words(golden):
    url = f"sqlite:///{golden / 'boards.db'}"
    open_both(url)

    chunks = run_sql(f"{url}-search", "SELECT terms FROM dotboard_search_chunks")
    totals = run_sql(f"{url}-search", "SELECT chunks, words FROM dotboard_search_boards")
    assert totals == [(len(chunks), sum(len(terms.split()) for (terms,) in chunks))]


def test_a_migrated_store_keeps_labels_bookmarks_and_news(old):
    first = Record(1, b"#", "", b"", pack({"metadata": {"team": "red"}}))
    with closing(open_store(old)) as store:
        cursor = store.news(None).cursor
        store.append("new", START, [first])
        store.bookmark("feed", {"new": first.head})

        [listed] = store.listing(labels_for({"team": "red"}), None, None, False)
        assert (listed.id, store.unread("feed", None)) == ("new", {BOARD: 0})
        assert store.news(cursor).heads == {"new": first.head}


def test_many_may_open_an_old_database_at_once(old):
    together = Barrier(6)

    def start(_):
        together.wait()
        return open_both(old)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(start, range(6))) == [[BOARD]] * 6


def test_a_step_that_fails_takes_back_the_steps_before_it(old, opening, monkeypatch):
    (open, error), before = opening, tables(old)
    lists = sqlite.STEPS, postgres.STEPS
    for steps in (*lists, search.SQLITE_STEPS, search.POSTGRES_STEPS):
        monkeypatch.setitem(steps, max(steps) + 1, ["DROP TABLE absent"])

    with pytest.raises(error, match="absent"):
        open(old)

    assert tables(old) == before


def test_a_database_of_a_later_release_is_refused_untouched(old, opening, golden):
    open, error = opening
    if sqlite_path(old):
        for url in (old, f"{old}-search"):
            run_sql(url, "PRAGMA journal_mode = DELETE"), run_sql(url, "PRAGMA user_version = 99")
    else:
        for table in ("dotboard_version", "dotboard_search_version"):
            run_sql(old, f"UPDATE {table} SET version = 99")
    before = tables(old), {path: path.read_bytes() for path in golden.glob("boards.db*")}

    with pytest.raises(error, match=r"schema version 99.*upgrade dotboard"):
        open(old)

    assert (tables(old), {path: path.read_bytes() for path in golden.glob("boards.db*")}) == before


def test_an_old_file_that_is_read_only_says_what_to_do(golden, monkeypatch):
    read_only = f"file:{golden}/boards.db?mode=ro"  # root would ignore the file's mode
    monkeypatch.setattr(SqliteStore, "_connect", lambda _: sqlite3.connect(read_only, uri=True))

    with pytest.raises(StoreError, match=r"migrated from version 1 .*read-only.*open a copy"):
        open_store(f"sqlite:///{golden}/boards.db")


def test_an_old_database_that_is_read_only_says_what_to_do(old_postgres, opening):
    (open, error), name = opening, urlsplit(old_postgres).path[1:]
    run_sql(POSTGRES, f"ALTER DATABASE {name} SET default_transaction_read_only = on")

    with pytest.raises(error, match=r"migrated from version 1 .*read-only.*primary server"):
        open(old_postgres)


@pytest.fixture
def role(postgres_url):
    name = f"dotboard_{secrets.token_hex(4)}"
    run_sql(postgres_url, f"CREATE ROLE {name}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    yield name
    run_sql(postgres_url, f"DROP OWNED BY {name}; DROP ROLE {name}")


def test_a_user_who_may_not_alter_tables_works_once_the_owner_has(old_postgres, role, opening):
    (open, error), before = opening, tables(old_postgres)
    grant = f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
    as_role = f"{old_postgres}?options=-crole%3D{role}"
    run_sql(old_postgres, grant)

    with pytest.raises(error, match=r"permission denied.*as a user who may create tables"):
        open(as_role)
    assert tables(old_postgres) == before

    open_both(old_postgres)
    run_sql(old_postgres, grant)
    assert open_both(as_role) == [BOARD]


def test_a_tenants_steps_leave_the_old_tables_of_another_alone(old_postgres):
    note = "COMMENT ON TABLE dotboard_version IS 'made with search_path public'"
    run_sql(old_postgres, f'{note}; CREATE SCHEMA "A b"')
    before = tables(old_postgres)

    assert open_both(f"{old_postgres}?options=-csearch_path%3D%22A%5C%20b%22,public") == []

    assert tables(old_postgres) == before


def test_a_deletion_that_release_0_2_left_unfinished_is_finished(tmp_path):
    url = f"sqlite:///{copy_of('0.2', tmp_path) / 'boards.db'}"
    run_sql(url, "INSERT INTO leftovers SELECT key FROM boards"), run_sql(url, "DELETE FROM boards")
    assert run_sql(url, "SELECT * FROM log")

    open_store(url).close()

    assert run_sql(url, "SELECT * FROM log") == []


@pytest.mark.parametrize("version", [3, 4])
def test_a_log_goes_on_from_its_end_after_it_has_been_split(tmp_path, version):
    path = copy_of("0.2", tmp_path) / "boards.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        prepare(db, {n: step for n, step in sqlite.STEPS.items() if n <= version}, 1)
        old = [Record(*row[1:]) for row in db.execute("SELECT * FROM log ORDER BY seq")]
        new = Record(old[-1].seq + 1, b"#", "ann:1", b"")

        with closing(SqliteStore(path)) as store:
            assert store.append(BOARD, old[-1].head, [new])
            assert store.read(BOARD, 0, 10_000) == [*old, new]
        with pytest.raises(sqlite3.OperationalError, match="view"):
            db.execute("INSERT INTO log VALUES (1, ?, ?, ?, ?, ?)", new)
