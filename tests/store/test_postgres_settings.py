"""The store and the index on a PostgreSQL that is not set up as a new one is."""

import asyncio
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest

from dotboard.protocol.settings import Settings
from dotboard.search import SearchError, open_index
from dotboard.store import StoreError, open_store
from dotboard.store.catalog import create_board
from tests.conftest import POSTGRES
from tests.live import until
from tests.search.helpers import found, put
from tests.store.boards import logs, make_board, run_sql, write

psycopg = pytest.importorskip("psycopg", reason="the postgres extra is not installed")


def set_default(url, setting):
    run_sql(POSTGRES, f"ALTER DATABASE {urlsplit(url).path[1:]} SET {setting}")


def with_path(url, path):
    return f"{url}?options={quote(f'-csearch_path={path}')}"


def waiting_for_a_lock(url):
    sql = """SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    with psycopg.connect(url) as db:
        return db.execute(sql).rowcount


def test_behind_a_pooler_a_read_never_runs_the_delete_of_another_process(pgbouncer_url):
    make_board(pgbouncer_url)
    with closing(open_store(pgbouncer_url)) as one, closing(open_store(pgbouncer_url)) as other:
        for _ in range(20):
            one.delete("gone")
        for _ in range(20):
            assert other.load_snapshot("retro") is None

    assert list(logs(pgbouncer_url)) == ["retro"]


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
async def test_a_lost_race_is_no_failure_at_a_stricter_isolation(postgres_url, level):
    make_board(postgres_url)
    set_default(postgres_url, f"default_transaction_isolation = '{level}'")
    with closing(open_store(postgres_url)) as store, psycopg.connect(postgres_url) as rival:
        [first] = store.read("retro", 0, 1)
        rival.execute("UPDATE dotboard_boards SET seq = seq + 1")
        appending = asyncio.create_task(
            asyncio.to_thread(store.append, "retro", first.head, [first._replace(seq=2)])
        )
        await until(lambda: waiting_for_a_lock(postgres_url))
        rival.commit()

        assert await appending is False


def test_a_database_that_was_read_only_is_written_as_soon_as_it_can_be(postgres_url):
    make_board(postgres_url)
    open_index(postgres_url).close()
    set_default(postgres_url, "default_transaction_read_only = on")
    with closing(open_store(postgres_url)) as store, open_index(postgres_url) as index:
        with pytest.raises(StoreError, match="read-only"):
            write(store, "retro", "Deploys are slow")
        assert (list(store.summaries()), index.position("b")) == (["retro"], None)

        set_default(postgres_url, "default_transaction_read_only = off")

        write(store, "retro", "Deploys are slow")
        put(index, {"a": "note"})
        assert found(index, "note") == ["a"]


def test_of_several_hosts_the_one_that_takes_writes_is_asked_for(postgres_url):
    with closing(open_store(postgres_url)) as store, store._pool.connection() as connection:
        assert connection.info.get_parameters()["target_session_attrs"] == "read-write"


def test_a_tenant_finds_neither_the_boards_nor_the_index_of_public(postgres_url):
    run_sql(postgres_url, "CREATE SCHEMA tenant")
    tenant = with_path(postgres_url, "tenant,public")
    make_board(postgres_url, "theirs")
    with open_index(postgres_url) as index:
        put(index, {"a": "secret"})

    make_board(tenant, "ours")

    assert (list(logs(postgres_url)), list(logs(tenant))) == (["theirs"], ["ours"])
    with open_index(tenant) as index:
        assert found(index, "secret") == []


def test_tables_of_the_first_release_further_along_the_path_need_a_decision(postgres_url):
    make_board(postgres_url, "old")
    run_sql(postgres_url, "COMMENT ON TABLE dotboard_version IS NULL; CREATE SCHEMA tenant")
    both = with_path(postgres_url, "tenant,public")

    with pytest.raises(StoreError, match=r"put public first.*only tenant"):
        open_store(both)

    assert list(logs(with_path(postgres_url, "public,tenant"))) == ["old"]
    make_board(with_path(postgres_url, "tenant"), "new")
    assert list(logs(both)) == ["new"]


def test_a_new_schema_with_the_name_of_the_user_does_not_hide_the_boards(postgres_url):
    make_board(postgres_url)
    run_sql(postgres_url, "CREATE SCHEMA AUTHORIZATION CURRENT_USER")

    with pytest.raises(StoreError, match="put public first"):
        open_store(postgres_url)


def test_a_tenant_whose_schema_is_missing_is_not_given_the_next(postgres_url):
    make_board(postgres_url)

    with pytest.raises(StoreError, match="tenant, which does not exist"):
        open_store(with_path(postgres_url, "tenant,public"))


def test_the_search_path_of_supabase_works(postgres_url):
    run_sql(postgres_url, "CREATE SCHEMA extensions")
    set_default(postgres_url, r"""search_path = "\$user", public, extensions""")

    make_board(postgres_url)

    assert list(logs(with_path(postgres_url, "public"))) == ["retro"]
    with open_index(postgres_url) as index:
        put(index, {"a": "note"})
        assert found(index, "note") == ["a"]


def test_a_server_that_is_too_old_is_refused_by_name(postgres_url, monkeypatch):
    monkeypatch.setattr("dotboard.store.postgres.connection.OLDEST_VERSION", 99)

    for open, error in [(open_store, StoreError), (open_index, SearchError)]:
        with pytest.raises(error, match=r"is PostgreSQL \d+, and dotboard needs 99 or later"):
            open(postgres_url)


async def test_a_statement_that_gets_no_answer_is_given_up(postgres_url, monkeypatch):
    with closing(open_store(postgres_url)) as store, open_index(postgres_url) as index:
        with psycopg.connect(postgres_url) as blocker, monkeypatch.context() as patch:
            blocker.execute("LOCK dotboard_boards, dotboard_search_boards")
            patch.setattr("dotboard.store.postgres.connection.ANSWER_S", 0.3)

            with pytest.raises(StoreError, match="no answer"):
                store.heads(["retro"])
            with pytest.raises(SearchError, match="no answer"):
                index.position("retro")
            await until(lambda: not waiting_for_a_lock(postgres_url))

        create_board(store, Settings(), "retro")
        assert index.position("retro") is None
