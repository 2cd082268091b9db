"""The tables that release 0.1 lacks: beside its processes, and where they cannot be made."""

import os
import secrets
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from dotboard.protocol.packing import pack
from dotboard.store import Record, StoreError, open_store
from dotboard.store.sqlite import SqliteStore
from dotboard.store.listing import labels_for
from dotboard.store.urls import sqlite_path
from dotboard.sync.log.entries import START
from tests.conftest import POSTGRES
from tests.release.old_clients import install
from tests.store.boards import make_board, run_sql, write

RED = labels_for({"team": "red"})
LABELLED = Record(1, b"#", "", b"", pack({"metadata": {"team": "red"}}))


@pytest.fixture(scope="module")
def in_release_one(tmp_path_factory):
    release = install(tmp_path_factory.mktemp("release"))

    def run(url, code):
        opening = f"""from dotboard.store import *
import dotboard.store as old
assert old.__file__.startswith({str(release)!r})
store = open_store({url!r})
"""
        command = [sys.executable, "-c", f"{opening}{code}\nstore.close()"]
        subprocess.run(command, cwd=release, env=os.environ | {"PYTHONPATH": "."}, check=True)

    return run


def drop_additions(url):
    prefix = "" if sqlite_path(url) else "dotboard_"
    for table in ("additions_version", "labels", "bookmarks", "news"):
        run_sql(url, f"DROP TABLE {prefix}{table}")
    if not prefix:
        run_sql(url, "DROP TRIGGER board_deleted")


def ids(store, labels=()):
    return [board.id for board in store.listing(labels, None, None, False)]


def test_release_one_works_beside_todays_and_its_deletes_are_whole(store_url, in_release_one):
    append = "assert store.append({!r}, Head(0, b''), [Record(1, b'#', '', b'')])"
    in_release_one(store_url, append.format("old"))
    with ThreadPoolExecutor(4) as pool:
        store, *others = pool.map(open_store, [store_url] * 4)
    for other in others:
        assert other.unread("feed", None) == {"old": 0}
        other.close()
    with closing(store):
        store.append("doomed", START, [LABELLED])
        store.bookmark("feed", {"doomed": LABELLED.head})
        assert ids(store, RED) == ["doomed"]

        in_release_one(store_url, f"store.delete('doomed'); {append.format('heir')}")

        assert (ids(store), ids(store, RED)) == (["heir", "old"], [])
        assert store.unread("feed", None) == {"old": 0, "heir": 0}


def test_additions_of_a_later_release_are_refused(store_url):
    make_board(store_url)
    prefix = "" if sqlite_path(store_url) else "dotboard_"
    run_sql(store_url, f"UPDATE {prefix}additions_version SET version = 2")

    with pytest.raises(StoreError, match=r"schema version 2.*upgrade"):
        open_store(store_url)


def assert_reads_work_and_the_rest_says_why(store, cause):
    assert (ids(store), len(store.read("retro", 0, 1))) == (["retro"], 1)
    assert store.news(store.news(None).cursor).heads is None
    for call in (
        lambda: ids(store, RED),
        lambda: store.append("new", START, [LABELLED]),
        lambda: store.unread("feed", None),
        lambda: store.signal([b"hello"]),
    ):
        with pytest.raises(StoreError, match=f"labels, bookmarks and news.*{cause}"):
            call()


def test_a_read_only_file_of_release_one_is_read(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/b.db"
    make_board(url), drop_additions(url)
    read_only = f"file:{tmp_path}/b.db?mode=ro"  # root would ignore the file's mode
    monkeypatch.setattr(SqliteStore, "_connect", lambda _: sqlite3.connect(read_only, uri=True))

    with closing(open_store(url)) as store:
        assert_reads_work_and_the_rest_says_why(store, "readonly")


def test_a_read_only_database_gets_the_tables_once_it_takes_writes(postgres_url, monkeypatch):
    make_board(postgres_url), drop_additions(postgres_url)
    alter = f"ALTER DATABASE {urlsplit(postgres_url).path[1:]} SET default_transaction_read_only ="
    run_sql(POSTGRES, f"{alter} on")
    with closing(open_store(postgres_url)) as store:
        assert_reads_work_and_the_rest_says_why(store, "read-only")

        run_sql(POSTGRES, f"{alter} off")
        write(store, "retro", "Deploys are slow")
        monkeypatch.setattr("dotboard.store.additions.RETRY_S", 0)

        assert store.unread("feed", None) == {"retro": 0}


@pytest.fixture
def role(postgres_url):
    name = f"dotboard_{secrets.token_hex(4)}"
    run_sql(postgres_url, f"CREATE ROLE {name}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    yield name
    run_sql(postgres_url, f"DROP OWNED BY {name}; DROP ROLE {name}")


def test_a_user_who_may_not_create_tables_goes_on_writing(postgres_url, role, monkeypatch, caplog):
    monkeypatch.setattr("dotboard.store.additions.RETRY_S", 0)
    make_board(postgres_url), make_board(postgres_url, "doomed"), drop_additions(postgres_url)
    grant = f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
    run_sql(postgres_url, grant)
    with closing(open_store(f"{postgres_url}?options=-crole%3D{role}")) as store:
        assert "cannot make or use" in caplog.text
        store.delete("doomed")
        assert_reads_work_and_the_rest_says_why(store, "permission denied")

        open_store(postgres_url).close()
        write(store, "retro", "Deploys are slow")
        assert_reads_work_and_the_rest_says_why(store, "INSERT on dotboard_news")

        run_sql(postgres_url, grant)
        store.append("new", START, [LABELLED])
        assert ids(store, RED) == ["new"]
