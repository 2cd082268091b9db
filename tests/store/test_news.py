"""News and rings, where `StoreSuite` cannot reach: old rows, restores, and open transactions."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from dotboard.store import open_store
from dotboard.store.urls import sqlite_path
from tests.conftest import POSTGRES
from tests.live import until
from tests.store.boards import make_board, run_sql, write

psycopg = pytest.importorskip("psycopg", reason="the postgres extra is not installed")


@pytest.fixture
def postgres(postgres_url):
    make_board(postgres_url)
    with closing(open_store(postgres_url)) as store:
        yield store


def sessions(url, condition):
    database = urlsplit(url).path[1:]
    sql = f"SELECT pid FROM pg_stat_activity WHERE datname = '{database}' AND {condition}"
    return [pid for (pid,) in run_sql(POSTGRES, sql)]


def test_old_news_is_removed_and_a_reader_who_missed_it_is_told(store_url, monkeypatch):
    make_board(store_url)
    with closing(open_store(store_url)) as store:
        cursor = store.news(None).cursor
        write(store, "retro", "Deploys are slow")
        if sqlite_path(store_url):
            table, older = "news", "at_s = at_s - 61"
        else:
            table, older = "dotboard_news", "at = at - interval '61 s'"
            cursor = cursor._replace(at_s=cursor.at_s - 61)
        run_sql(store_url, f"UPDATE {table} SET {older}")

    make_board(store_url, "new")

    assert run_sql(store_url, f"SELECT count(*) FROM {table}") == [(1,)]
    with closing(open_store(store_url)) as store:
        news = store.news(cursor)
        assert (news.heads, store.news(news.cursor).heads) == (None, {})


@pytest.mark.parametrize("written_since", [0, 1, 2])
def test_a_file_that_was_restored_is_not_taken_for_the_same(tmp_path, written_since):
    url = f"sqlite:///{tmp_path}/b.db"
    make_board(url)
    with (
        closing(open_store(url)) as store,
        closing(sqlite3.connect(tmp_path / "b.db")) as live,
        closing(sqlite3.connect(":memory:")) as backup,
    ):
        live.backup(backup)
        write(store, "retro", "Lost")
        cursor = store.news(None).cursor
        backup.backup(live)
        for _ in range(written_since):
            write(store, "retro", "Written since")

        assert store.news(cursor).heads is None


def test_a_database_that_was_restored_is_not_taken_for_the_same(postgres, postgres_url):
    cursor = postgres.news(None).cursor
    of_another_server = "INSERT INTO dotboard_news VALUES ('9999999999', now(), '{{a}}', '{{x}}')"
    run_sql(postgres_url, f"TRUNCATE dotboard_news; {of_another_server}")

    news = postgres.news(cursor)

    assert (news[1:], postgres.news(news.cursor)[1:]) == ((None, []), ({}, []))


def test_a_commit_that_was_overtaken_is_told_once(postgres, postgres_url):
    cursor, told = postgres.news(None).cursor, []
    with psycopg.connect(postgres_url) as slow:
        slow.execute("INSERT INTO dotboard_news (signals) VALUES ('{slow}')")
        for step in (lambda: postgres.signal([b"quick"]), list, slow.commit, list):
            step()
            cursor, _, signals = postgres.news(cursor)
            told.append(signals)

    assert told == [[b"quick"], [], [b"slow"], []]


@pytest.mark.parametrize("level", ["read committed", "serializable"])
async def test_a_rewrite_holds_up_no_append_and_lets_in_no_old_snapshot(postgres_url, level):
    make_board(postgres_url)
    alter = f"ALTER DATABASE {urlsplit(postgres_url).path[1:]}"
    run_sql(POSTGRES, f"{alter} SET default_transaction_isolation = '{level}'")
    with closing(open_store(postgres_url)) as store, psycopg.connect(postgres_url) as blocker:
        write(store, "retro", "zqxjkvw")
        first, second = store.read("retro", 0, 2)
        store.save_snapshot("retro", first.head, b"old")
        blocker.execute("SELECT FROM dotboard_snapshots FOR UPDATE")
        anchor = second._replace(body=b"anchor")
        calls = [
            (store.rewrite, "retro", [anchor]),
            (store.save_snapshot, "retro", first.head, b""),
        ]
        tasks = []
        for call in calls:
            tasks.append(asyncio.create_task(asyncio.to_thread(*call)))
            await until(lambda: len(sessions(postgres_url, "wait_event_type='Lock'")) == len(tasks))

        write(store, "retro", "Deploys are slow")
        blocker.commit()

        assert await asyncio.gather(*tasks) == [True, None]
        assert [record.seq for record in store.read("retro", 0, 9)] == [2, 3]
        assert (store.read("retro", 0, 1), store.load_snapshot("retro")) == ([anchor], None)


async def listening(store):
    woken = threading.Event()
    stop = store.listen(woken.set)
    await until(woken.is_set)
    woken.clear()
    return woken, stop


async def test_a_notification_is_heard_again_after_the_connection_was_lost(postgres, postgres_url):
    woken, stop = await listening(postgres)
    [pid] = sessions(postgres_url, "query LIKE 'LISTEN%'")
    run_sql(POSTGRES, f"SELECT pg_terminate_backend({pid})")
    await until(woken.is_set)
    woken.clear()

    with closing(open_store(postgres_url)) as other:
        other.notify()

    await until(woken.is_set)
    stop()
    await until(lambda: not sessions(postgres_url, "query LIKE 'LISTEN%'"))


async def test_a_tenant_is_not_woken_by_another(postgres, postgres_url):
    run_sql(postgres_url, "CREATE SCHEMA tenant")
    with closing(open_store(f"{postgres_url}?options=-csearch_path%3Dtenant")) as tenant:
        (theirs, _), (ours, _) = await listening(tenant), await listening(postgres)

        for _ in range(3):
            ours.clear()
            postgres.notify()
            await until(ours.is_set)

        assert not theirs.is_set()


async def test_behind_a_pooler_nothing_listens(pgbouncer_url, caplog):
    caplog.set_level("INFO", "dotboard.store")
    with closing(open_store(pgbouncer_url)) as store:
        store.listen(list)
        store.notify()

        await until(lambda: "behind a pooler" in caplog.text)

    assert run_sql(pgbouncer_url, "SELECT pg_listening_channels()") == []
